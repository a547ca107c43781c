#pragma once

#include <cuda.h>

#include <cstddef>

namespace streamjam::inject {

/// CUDA 12.4's CUgreenCtx, which older headers lack.
using GreenContext = struct CUgreenCtx_st*;

/// A function that the driver may lack. Calling it then fails.
template <typename... Parameters>
struct RealFunction {
  CUresult operator()(Parameters... arguments) const {
    return address != nullptr ? reinterpret_cast<CUresult (*)(Parameters...)>(address)(arguments...)
                              : CUDA_ERROR_NOT_SUPPORTED;
  }

  void* address = nullptr;
};

/// The functions that the library itself calls. They are the driver's own, and not the hooks.
struct RealDriver {
  RealDriver() = default;
  /// `library` is a handle from dlopen, or null.
  explicit RealDriver(void* library);

  /// Such as "CUDA_ERROR_INVALID_VALUE".
  [[nodiscard]] const char* name_of(CUresult error) const;

  RealFunction<CUresult, const char**> get_error_name;
  RealFunction<CUcontext*> get_context;
  RealFunction<CUcontext> set_context;
  RealFunction<CUdevice*> get_device;
  RealFunction<char*, int, CUdevice> get_device_name;
  RealFunction<int*, CUdevice_attribute, CUdevice> get_device_attribute;
  RealFunction<CUdevice, unsigned*, int*> get_primary_context_state;
  RealFunction<CUstream> query_stream;
  RealFunction<void*, std::size_t, unsigned> register_memory;
  RealFunction<CUdeviceptr*, void*, unsigned> get_device_pointer;
  RealFunction<CUstream, CUdeviceptr, cuuint32_t, unsigned> wait_for_value;
  RealFunction<CUstreamCaptureMode*> exchange_capture_mode;
  RealFunction<const char**, const void*> get_function_name;
  RealFunction<const char**, const void*> get_kernel_name;
  RealFunction<CUdeviceptr*, std::size_t*, CUdeviceptr> get_address_range;
  RealFunction<CUgraph, CUgraphNode*, std::size_t*> get_nodes;
  RealFunction<CUgraphNode, CUgraphNodeType*> get_node_type;
  RealFunction<CUgraphNode, CUgraph*> get_child_graph;
  RealFunction<CUgraphNode, CUevent*> get_recorded_event;
  RealFunction<CUgraphNode, CUDA_HOST_NODE_PARAMS*> get_host_node;
  RealFunction<CUgraphNode, const CUDA_HOST_NODE_PARAMS*> set_host_node;
};

/// It is set once, as CUDA starts.
inline constinit RealDriver real_driver;

}  // namespace streamjam::inject
