#pragma once

#include <cuda.h>
#include <cuda_runtime_api.h>

#include <cstdint>
#include <type_traits>

// The runtime does its work through the driver's exported functions, so the hooks of `watch` see the same
// calls as on a GPU. The two libraries give the same number to each error that they share.
//
// The files whose names begin with stream_ are compiled twice, as a user's code may be. In the second build,
// CUDA's headers give each function that they define or call the name of its form for per-thread default
// streams.
namespace streamjam::stand_in::runtime {

/// Remembers an error for cudaGetLastError, and returns it.
cudaError_t result_of(int status);

/// Starts the driver, and checks that the GPU exists.
CUresult start_driver(int device = 0);
/// Gives the thread a current context, unless it has one.
CUresult start_context();
/// The context that the runtime uses on a GPU.
CUresult find_primary_context(int device, CUcontext& context);

/// Runs `body`, which returns an error of either library, once the thread has a context.
template <typename Body>
cudaError_t in_context(const Body& body) {
  const CUresult started = start_context();
  return result_of(started != CUDA_SUCCESS ? static_cast<int>(started) : static_cast<int>(body()));
}

/// Calls a driver function that takes the same arguments, though it has other names for their types.
template <typename... Parameters, typename... Arguments>
cudaError_t pass_on(CUresult (*function)(Parameters...), Arguments... arguments) {
  // Enums and pointers need different casts.
  // NOLINTNEXTLINE(modernize-avoid-c-style-cast,performance-no-int-to-ptr)
  return in_context([&] { return function((Parameters)arguments...); });
}

inline CUdeviceptr on_device(const void* address) {
  return reinterpret_cast<std::uintptr_t>(address);
}

/// The driver takes the address of the host's function in place of a kernel's handle.
inline CUfunction function_at(const void* host_function) {
  return static_cast<CUfunction>(const_cast<void*>(host_function));
}

}  // namespace streamjam::stand_in::runtime
