// Making and destroying streams, events and memory, and the calls about them that name no stream.

#include <algorithm>
#include <array>

#include "device/stand_in/runtime/symbols.hpp"

using namespace streamjam::stand_in::runtime;

namespace {

/// Unlike the driver, the runtime gives a null pointer for no bytes.
template <typename Allocate>
cudaError_t allocate_unless_empty(void** address, std::size_t bytes, const Allocate& allocate) {
  return in_context([&] {
    if (address == nullptr) return CUDA_ERROR_INVALID_VALUE;
    *address = nullptr;
    return bytes == 0 ? CUDA_SUCCESS : allocate(reinterpret_cast<CUdeviceptr*>(address));
  });
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name,readability-identifier-naming): they are
// CUDA's.
cudaError_t cudaStreamCreate(cudaStream_t* stream) {
  return pass_on(cuStreamCreate, stream, 0);
}
cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned flags) {
  return pass_on(cuStreamCreate, stream, flags);
}
cudaError_t cudaStreamCreateWithPriority(cudaStream_t* stream, unsigned flags, int priority) {
  return pass_on(cuStreamCreateWithPriority, stream, flags, priority);
}
cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  return pass_on(cuStreamDestroy, stream);
}
cudaError_t cudaThreadExchangeStreamCaptureMode(cudaStreamCaptureMode* mode) {
  return pass_on(cuThreadExchangeStreamCaptureMode, mode);
}

cudaError_t cudaEventCreate(cudaEvent_t* event) {
  return pass_on(cuEventCreate, event, 0);
}
cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned flags) {
  return pass_on(cuEventCreate, event, flags);
}
cudaError_t cudaEventDestroy(cudaEvent_t event) {
  return pass_on(cuEventDestroy, event);
}
cudaError_t cudaEventQuery(cudaEvent_t event) {
  return pass_on(cuEventQuery, event);
}
cudaError_t cudaEventSynchronize(cudaEvent_t event) {
  return pass_on(cuEventSynchronize, event);
}
cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t first, cudaEvent_t last) {
  return pass_on(cuEventElapsedTime, milliseconds, first, last);
}

cudaError_t cudaMalloc(void** address, std::size_t bytes) {
  return allocate_unless_empty(address, bytes, [&](CUdeviceptr* made) { return cuMemAlloc(made, bytes); });
}
cudaError_t cudaMallocPitch(void** address, std::size_t* pitch, std::size_t width, std::size_t height) {
  return allocate_unless_empty(address, std::min(width, height), [&](CUdeviceptr* made) {
    return cuMemAllocPitch(made, pitch, width, height, 4);
  });
}
cudaError_t cudaMallocManaged(void** address, std::size_t bytes, unsigned flags) {
  return allocate_unless_empty(address, bytes,
                               [&](CUdeviceptr* made) { return cuMemAllocManaged(made, bytes, flags); });
}
cudaError_t cudaFree(void* address) {
  return pass_on(cuMemFree, address);
}
cudaError_t cudaMallocHost(void** address, std::size_t bytes) {
  return pass_on(cuMemHostAlloc, address, bytes, 0);
}
cudaError_t cudaHostAlloc(void** address, std::size_t bytes, unsigned flags) {
  return pass_on(cuMemHostAlloc, address, bytes, flags);
}
cudaError_t cudaFreeHost(void* address) {
  return pass_on(cuMemFreeHost, address);
}
cudaError_t cudaHostRegister(void* address, std::size_t bytes, unsigned flags) {
  return pass_on(cuMemHostRegister, address, bytes, flags);
}
cudaError_t cudaHostUnregister(void* address) {
  return pass_on(cuMemHostUnregister, address);
}
cudaError_t cudaHostGetDevicePointer(void** found, void* address, unsigned flags) {
  return pass_on(cuMemHostGetDevicePointer, found, address, flags);
}
cudaError_t cudaHostGetFlags(unsigned* flags, void* address) {
  return pass_on(cuMemHostGetFlags, flags, address);
}
cudaError_t cudaMemGetInfo(std::size_t* free_bytes, std::size_t* total) {
  return pass_on(cuMemGetInfo, free_bytes, total);
}

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* found, const void* address) {
  return in_context([&] {
    if (found == nullptr) return CUDA_ERROR_INVALID_VALUE;
    *found = {};
    unsigned is_managed = 0;
    std::array asked{CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL,
                     CU_POINTER_ATTRIBUTE_DEVICE_POINTER, CU_POINTER_ATTRIBUTE_HOST_POINTER,
                     CU_POINTER_ATTRIBUTE_IS_MANAGED};
    std::array<void*, asked.size()> places{&found->type, &found->device,
                                           static_cast<void*>(&found->devicePointer),
                                           static_cast<void*>(&found->hostPointer), &is_managed};
    const CUresult status =
        cuPointerGetAttributes(asked.size(), asked.data(), places.data(), on_device(address));
    if (is_managed != 0) found->type = cudaMemoryTypeManaged;
    if (found->type == cudaMemoryTypeUnregistered) {
      found->device = cudaInvalidDeviceId;
      found->hostPointer = const_cast<void*>(address);
    }
    return status;
  });
}

cudaError_t cudaGetSymbolAddress(void** address, const void* symbol) {
  return with_symbol(symbol, [&](std::byte* start, std::size_t /*bytes*/) {
    if (address == nullptr) return cudaErrorInvalidValue;
    *address = start;
    return cudaSuccess;
  });
}

cudaError_t cudaGetSymbolSize(std::size_t* size, const void* symbol) {
  return with_symbol(symbol, [&](std::byte* /*start*/, std::size_t bytes) {
    if (size == nullptr) return cudaErrorInvalidValue;
    *size = bytes;
    return cudaSuccess;
  });
}

cudaError_t cudaDeviceGetDefaultMemPool(cudaMemPool_t* pool, int device) {
  return pass_on(cuDeviceGetDefaultMemPool, pool, device);
}
cudaError_t cudaDeviceGetMemPool(cudaMemPool_t* pool, int device) {
  return pass_on(cuDeviceGetMemPool, pool, device);
}
cudaError_t cudaMemPoolCreate(cudaMemPool_t* pool, const cudaMemPoolProps* properties) {
  return pass_on(cuMemPoolCreate, pool, properties);
}
cudaError_t cudaMemPoolDestroy(cudaMemPool_t pool) {
  return pass_on(cuMemPoolDestroy, pool);
}
cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t pool, cudaMemPoolAttr attribute, void* value) {
  return pass_on(cuMemPoolSetAttribute, pool, attribute, value);
}
cudaError_t cudaMemPoolTrimTo(cudaMemPool_t pool, std::size_t kept) {
  return pass_on(cuMemPoolTrimTo, pool, kept);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name,readability-identifier-naming)
