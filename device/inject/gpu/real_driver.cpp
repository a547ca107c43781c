#include "device/inject/gpu/real_driver.hpp"

#include "device/inject/core/next.hpp"

namespace streamjam::inject {

RealDriver::RealDriver(void* library) {
  const auto find = [&](auto& function, const char* name) {
    function.address = library != nullptr ? real_dlsym()(library, name) : nullptr;
  };
  find(get_error_name, "cuGetErrorName");
  find(get_context, "cuCtxGetCurrent");
  find(set_context, "cuCtxSetCurrent");
  find(get_device, "cuCtxGetDevice");
  find(get_device_name, "cuDeviceGetName");
  find(get_device_attribute, "cuDeviceGetAttribute");
  find(get_primary_context_state, "cuDevicePrimaryCtxGetState");
  find(query_stream, "cuStreamQuery");
  find(register_memory, "cuMemHostRegister_v2");
  find(get_device_pointer, "cuMemHostGetDevicePointer_v2");
  find(wait_for_value, "cuStreamWaitValue32_v2");
  find(exchange_capture_mode, "cuThreadExchangeStreamCaptureMode");
  find(get_function_name, "cuFuncGetName");
  find(get_kernel_name, "cuKernelGetName");
  find(get_address_range, "cuMemGetAddressRange_v2");
  find(get_nodes, "cuGraphGetNodes");
  find(get_node_type, "cuGraphNodeGetType");
  find(get_child_graph, "cuGraphChildGraphNodeGetGraph");
  find(get_recorded_event, "cuGraphEventRecordNodeGetEvent");
  find(get_host_node, "cuGraphHostNodeGetParams");
  find(set_host_node, "cuGraphHostNodeSetParams");
}

const char* RealDriver::name_of(CUresult error) const {
  const char* name = nullptr;
  return get_error_name(error, &name) == CUDA_SUCCESS && name != nullptr ? name : "an unknown error";
}

}  // namespace streamjam::inject
