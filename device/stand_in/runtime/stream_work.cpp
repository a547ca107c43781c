// The calls that queue work other than copies and memsets, wait for a stream, ask about it, or capture it.

#include <algorithm>
#include <limits>

#include "device/stand_in/runtime/entry.hpp"

using namespace streamjam::stand_in::runtime;

namespace {

unsigned narrowed(std::size_t shared) {
  return static_cast<unsigned>(std::min<std::size_t>(shared, std::numeric_limits<unsigned>::max()));
}

cudaError_t entry_point(const char* name, void** found, int version, cuuint64_t flags,
                        cudaDriverEntryPointQueryResult* status) {
#ifdef CUDA_API_PER_THREAD_DEFAULT_STREAM
  if (flags == cudaEnableDefault) flags = cudaEnablePerThreadDefaultStream;
#endif
  return pass_on(cuGetProcAddress, name, found, version, flags, status);
}

}  // namespace

#ifdef CUDA_API_PER_THREAD_DEFAULT_STREAM
#define STREAMJAM_FOR_THIS_BUILD(name) name##_ptsz
#else
#define STREAMJAM_FOR_THIS_BUILD(name) name
#endif

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name,readability-identifier-naming): they are
// CUDA's.
cudaError_t cudaLaunchKernel(const void* kernel, dim3 grid, dim3 block, void** arguments, std::size_t shared,
                             cudaStream_t stream) {
  if (kernel == nullptr) return result_of(cudaErrorInvalidDeviceFunction);
  return in_context([&] {
    return cuLaunchKernel(function_at(kernel), grid.x, grid.y, grid.z, block.x, block.y, block.z,
                          narrowed(shared), stream, arguments, nullptr);
  });
}

// NOLINTNEXTLINE(bugprone-reserved-identifier): nvcc's generated code calls it.
extern "C" cudaError_t STREAMJAM_FOR_THIS_BUILD(__cudaLaunchKernel)(cudaKernel_t kernel, dim3 grid,
                                                                    dim3 block, void** arguments,
                                                                    std::size_t shared, cudaStream_t stream) {
  return cudaLaunchKernel(kernel, grid, block, arguments, shared, stream);
}

cudaError_t cudaLaunchCooperativeKernel(const void* kernel, dim3 grid, dim3 block, void** arguments,
                                        std::size_t shared, cudaStream_t stream) {
  return pass_on(cuLaunchCooperativeKernel, kernel, grid.x, grid.y, grid.z, block.x, block.y, block.z,
                 narrowed(shared), stream, arguments);
}

cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t* launch, const void* kernel, void** arguments) {
  if (launch == nullptr) return result_of(cudaErrorInvalidValue);
  auto [grid, block, shared, stream, attributes, count] = *launch;
  const CUlaunchConfig given{grid.x,
                             grid.y,
                             grid.z,
                             block.x,
                             block.y,
                             block.z,
                             narrowed(shared),
                             stream,
                             reinterpret_cast<CUlaunchAttribute*>(attributes),
                             count};
  return pass_on(cuLaunchKernelEx, &given, kernel, arguments, nullptr);
}

cudaError_t cudaLaunchHostFunc(cudaStream_t stream, cudaHostFn_t function, void* argument) {
  return pass_on(cuLaunchHostFunc, stream, function, argument);
}
cudaError_t cudaStreamAddCallback(cudaStream_t stream, cudaStreamCallback_t callback, void* argument,
                                  unsigned flags) {
  return pass_on(cuStreamAddCallback, stream, callback, argument, flags);
}
cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  return pass_on(cuEventRecord, event, stream);
}
cudaError_t cudaEventRecordWithFlags(cudaEvent_t event, cudaStream_t stream, unsigned flags) {
  return pass_on(cuEventRecordWithFlags, event, stream, flags);
}
cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned flags) {
  return pass_on(cuStreamWaitEvent, stream, event, flags);
}
cudaError_t cudaGraphLaunch(cudaGraphExec_t executable, cudaStream_t stream) {
  return pass_on(cuGraphLaunch, executable, stream);
}
cudaError_t cudaGraphUpload(cudaGraphExec_t executable, cudaStream_t stream) {
  return pass_on(cuGraphUpload, executable, stream);
}
cudaError_t cudaGraphInstantiateWithParams(cudaGraphExec_t* made, cudaGraph_t graph,
                                           cudaGraphInstantiateParams* options) {
  return pass_on(cuGraphInstantiateWithParams, made, graph, options);
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  return pass_on(cuStreamSynchronize, stream);
}
cudaError_t cudaStreamQuery(cudaStream_t stream) {
  return pass_on(cuStreamQuery, stream);
}
cudaError_t cudaStreamGetFlags(cudaStream_t stream, unsigned* flags) {
  return pass_on(cuStreamGetFlags, stream, flags);
}
cudaError_t cudaStreamGetPriority(cudaStream_t stream, int* priority) {
  return pass_on(cuStreamGetPriority, stream, priority);
}
cudaError_t cudaStreamGetId(cudaStream_t stream, unsigned long long* id) {
  return pass_on(cuStreamGetId, stream, id);
}
#if CUDART_VERSION >= 12080
cudaError_t cudaStreamGetDevice(cudaStream_t stream, int* device) {
  return pass_on(cuStreamGetDevice, stream, device);
}
#endif

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode mode) {
  return pass_on(cuStreamBeginCapture, stream, mode);
}
cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t* graph) {
  return pass_on(cuStreamEndCapture, stream, graph);
}
cudaError_t cudaStreamIsCapturing(cudaStream_t stream, cudaStreamCaptureStatus* status) {
  return pass_on(cuStreamIsCapturing, stream, status);
}
#if CUDART_VERSION >= 13000
cudaError_t cudaStreamGetCaptureInfo(cudaStream_t stream, cudaStreamCaptureStatus* status,
                                     unsigned long long* id, cudaGraph_t* graph,
                                     const cudaGraphNode_t** tails, const cudaGraphEdgeData** edges,
                                     std::size_t* count) {
  return pass_on(cuStreamGetCaptureInfo, stream, status, id, graph, tails, edges, count);
}
#else
cudaError_t cudaStreamGetCaptureInfo(cudaStream_t stream, cudaStreamCaptureStatus* status,
                                     unsigned long long* id, cudaGraph_t* graph,
                                     const cudaGraphNode_t** tails, std::size_t* count) {
  return pass_on(cuStreamGetCaptureInfo, stream, status, id, graph, tails, count);
}
#endif

cudaError_t cudaGetDriverEntryPoint(const char* name, void** found, unsigned long long flags,
                                    cudaDriverEntryPointQueryResult* status) {
  return entry_point(name, found, CUDART_VERSION, flags, status);
}
#if CUDART_VERSION >= 12050
cudaError_t cudaGetDriverEntryPointByVersion(const char* name, void** found, unsigned version,
                                             unsigned long long flags,
                                             cudaDriverEntryPointQueryResult* status) {
  return entry_point(name, found, static_cast<int>(version), flags, status);
}
#endif
// NOLINTEND(readability-inconsistent-declaration-parameter-name,readability-identifier-naming)
