// Each thread's GPU and last error, and what a GPU says of itself.

#include <array>
#include <atomic>
#include <utility>

#include "device/stand_in/runtime/entry.hpp"

namespace streamjam::stand_in::runtime {
namespace {

constinit thread_local cudaError_t last_error = cudaSuccess;
constinit std::array<std::atomic<CUcontext>, 64> primary_contexts{};

}  // namespace

cudaError_t result_of(int status) {
  const auto error = static_cast<cudaError_t>(status);
  if (error != cudaSuccess && error != cudaErrorNotReady) last_error = error;
  return error;
}

CUresult start_driver(int device) {
  CUdevice found = 0;
  const CUresult status = cuInit(0);
  return status != CUDA_SUCCESS ? status : cuDeviceGet(&found, device);
}

CUresult find_primary_context(int device, CUcontext& context) {
  if (const CUresult status = start_driver(device); status != CUDA_SUCCESS) return status;
  context = primary_contexts.at(device);
  if (context != nullptr) return CUDA_SUCCESS;
  const CUresult status = cuDevicePrimaryCtxRetain(&context, device);
  primary_contexts.at(device) = context;
  return status;
}

CUresult start_context() {
  CUcontext context = nullptr;
  if (cuCtxGetCurrent(&context) == CUDA_SUCCESS && context != nullptr) return CUDA_SUCCESS;
  const CUresult status = find_primary_context(0, context);
  return status != CUDA_SUCCESS ? status : cuCtxSetCurrent(context);
}

}  // namespace streamjam::stand_in::runtime

using namespace streamjam::stand_in::runtime;

namespace {

/// For a call that names a GPU, and needs no context.
template <typename Body>
cudaError_t on_gpu(int device, const Body& body) {
  const CUresult started = start_driver(device);
  return result_of(started != CUDA_SUCCESS ? started : body());
}

/// For a call that needs a GPU's context, which need not be the current one.
template <typename Body>
cudaError_t with_context_of(int device, const Body& body) {
  CUcontext context = nullptr;
  const CUresult found = find_primary_context(device, context);
  return result_of(found != CUDA_SUCCESS ? found : body(context));
}

CUdevice current_device() {
  CUdevice device = 0;
  cuCtxGetDevice(&device);
  return device;
}

void describe(cudaDeviceProp& gpu, CUdevice device) {
  const auto read = [&]<typename Value>(Value& member, cudaDeviceAttr attribute) {
    int value = 0;
    cuDeviceGetAttribute(&value, static_cast<CUdevice_attribute>(attribute), device);
    member = static_cast<Value>(value);
  };
  gpu = {};
  cuDeviceGetName(gpu.name, sizeof gpu.name, device);
  cuDeviceGetUuid(&gpu.uuid, device);
  cuDeviceTotalMem(&gpu.totalGlobalMem, device);
  for (int axis = 0; axis < 3; ++axis) {
    read(gpu.maxThreadsDim[axis], static_cast<cudaDeviceAttr>(cudaDevAttrMaxBlockDimX + axis));
    read(gpu.maxGridSize[axis], static_cast<cudaDeviceAttr>(cudaDevAttrMaxGridDimX + axis));
  }
  read(gpu.sharedMemPerBlock, cudaDevAttrMaxSharedMemoryPerBlock);
  read(gpu.regsPerBlock, cudaDevAttrMaxRegistersPerBlock);
  read(gpu.warpSize, cudaDevAttrWarpSize);
  read(gpu.memPitch, cudaDevAttrMaxPitch);
  read(gpu.maxThreadsPerBlock, cudaDevAttrMaxThreadsPerBlock);
  read(gpu.totalConstMem, cudaDevAttrTotalConstantMemory);
  read(gpu.major, cudaDevAttrComputeCapabilityMajor);
  read(gpu.minor, cudaDevAttrComputeCapabilityMinor);
  read(gpu.textureAlignment, cudaDevAttrTextureAlignment);
  read(gpu.multiProcessorCount, cudaDevAttrMultiProcessorCount);
  read(gpu.canMapHostMemory, cudaDevAttrCanMapHostMemory);
  read(gpu.concurrentKernels, cudaDevAttrConcurrentKernels);
  read(gpu.pciBusID, cudaDevAttrPciBusId);
  read(gpu.asyncEngineCount, cudaDevAttrAsyncEngineCount);
  read(gpu.unifiedAddressing, cudaDevAttrUnifiedAddressing);
  read(gpu.memoryBusWidth, cudaDevAttrGlobalMemoryBusWidth);
  read(gpu.l2CacheSize, cudaDevAttrL2CacheSize);
  read(gpu.maxThreadsPerMultiProcessor, cudaDevAttrMaxThreadsPerMultiProcessor);
  read(gpu.streamPrioritiesSupported, cudaDevAttrStreamPrioritiesSupported);
  read(gpu.sharedMemPerMultiprocessor, cudaDevAttrMaxSharedMemoryPerMultiprocessor);
  read(gpu.regsPerMultiprocessor, cudaDevAttrMaxRegistersPerMultiprocessor);
  read(gpu.managedMemory, cudaDevAttrManagedMemory);
  read(gpu.concurrentManagedAccess, cudaDevAttrConcurrentManagedAccess);
  read(gpu.computePreemptionSupported, cudaDevAttrComputePreemptionSupported);
  read(gpu.canUseHostPointerForRegisteredMem, cudaDevAttrCanUseHostPointerForRegisteredMem);
  read(gpu.cooperativeLaunch, cudaDevAttrCooperativeLaunch);
  read(gpu.sharedMemPerBlockOptin, cudaDevAttrMaxSharedMemoryPerBlockOptin);
  read(gpu.maxBlocksPerMultiProcessor, cudaDevAttrMaxBlocksPerMultiprocessor);
  read(gpu.reservedSharedMemPerBlock, cudaDevAttrReservedSharedMemoryPerBlock);
  read(gpu.hostRegisterSupported, cudaDevAttrHostRegisterSupported);
  read(gpu.memoryPoolsSupported, cudaDevAttrMemoryPoolsSupported);
#if CUDART_VERSION < 13000
  read(gpu.clockRate, cudaDevAttrClockRate);
  read(gpu.memoryClockRate, cudaDevAttrMemoryClockRate);
  read(gpu.deviceOverlap, cudaDevAttrGpuOverlap);
#endif
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name,readability-identifier-naming): they are
// CUDA's.
cudaError_t cudaGetLastError() {
  return std::exchange(last_error, cudaSuccess);
}

cudaError_t cudaPeekAtLastError() {
  return last_error;
}

cudaError_t cudaDriverGetVersion(int* version) {
  return result_of(cuDriverGetVersion(version));
}

cudaError_t cudaRuntimeGetVersion(int* version) {
  return cudaDriverGetVersion(version);
}

cudaError_t cudaGetDeviceCount(int* count) {
  if (count != nullptr) *count = 0;
  return on_gpu(0, [&] { return cuDeviceGetCount(count); });
}

cudaError_t cudaSetDevice(int device) {
  return with_context_of(device, cuCtxSetCurrent);
}

cudaError_t cudaInitDevice(int device, unsigned /*device_flags*/, unsigned /*flags*/) {
  return with_context_of(device, [](CUcontext /*context*/) { return CUDA_SUCCESS; });
}

cudaError_t cudaGetDevice(int* device) {
  return on_gpu(0, [&] {
    if (device == nullptr) return CUDA_ERROR_INVALID_VALUE;
    *device = current_device();
    return CUDA_SUCCESS;
  });
}

cudaError_t cudaSetDeviceFlags(unsigned flags) {
  return on_gpu(
      0, [&] { return cuDevicePrimaryCtxSetFlags(current_device(), flags & ~unsigned{cudaDeviceMapHost}); });
}

cudaError_t cudaGetDeviceFlags(unsigned* flags) {
  const cudaError_t result = pass_on(cuCtxGetFlags, flags);
  if (result == cudaSuccess) *flags |= cudaDeviceMapHost;
  return result;
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* gpu, int device) {
  return on_gpu(device, [&] {
    if (gpu == nullptr) return CUDA_ERROR_INVALID_VALUE;
    describe(*gpu, device);
    return CUDA_SUCCESS;
  });
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int device) {
  return on_gpu(device, [&] {
    return cuDeviceGetAttribute(value, static_cast<CUdevice_attribute>(attribute), device);
  });
}

cudaError_t cudaDeviceGetPCIBusId(char* id, int size, int device) {
  return on_gpu(device, [&] { return cuDeviceGetPCIBusId(id, size, device); });
}

cudaError_t cudaDeviceCanAccessPeer(int* can, int device, int peer) {
  return on_gpu(device, [&] { return cuDeviceCanAccessPeer(can, device, peer); });
}

cudaError_t cudaDeviceEnablePeerAccess(int peer, unsigned flags) {
  return with_context_of(peer, [&](CUcontext context) {
    start_context();
    return cuCtxEnablePeerAccess(context, flags);
  });
}

cudaError_t cudaDeviceDisablePeerAccess(int peer) {
  return with_context_of(peer, cuCtxDisablePeerAccess);
}

cudaError_t cudaDeviceSynchronize() {
  return pass_on(cuCtxSynchronize);
}

cudaError_t cudaDeviceReset() {
  return in_context([] { return cuDevicePrimaryCtxReset(current_device()); });
}

cudaError_t cudaDeviceSetLimit(cudaLimit limit, std::size_t value) {
  return pass_on(cuCtxSetLimit, limit, value);
}

cudaError_t cudaDeviceGetLimit(std::size_t* value, cudaLimit limit) {
  return pass_on(cuCtxGetLimit, value, limit);
}

cudaError_t cudaDeviceSetCacheConfig(cudaFuncCache preference) {
  return pass_on(cuCtxSetCacheConfig, preference);
}

cudaError_t cudaDeviceGetStreamPriorityRange(int* least, int* greatest) {
  return pass_on(cuCtxGetStreamPriorityRange, least, greatest);
}

extern "C" cudaError_t cudaProfilerStart() {
  return cudaSuccess;
}

extern "C" cudaError_t cudaProfilerStop() {
  return cudaSuccess;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name,readability-identifier-naming)
