// Copies, memsets and stream-ordered allocations.

#include "device/stand_in/runtime/symbols.hpp"

using namespace streamjam::stand_in::runtime;

namespace {

/// Calls `copy` with the driver's description of the rows.
template <typename Copy>
cudaError_t copy_rows(void* to, std::size_t to_pitch, const void* from, std::size_t from_pitch,
                      std::size_t width, std::size_t height, cudaMemcpyKind kind, const Copy& copy) {
  if (kind > cudaMemcpyDefault) return result_of(cudaErrorInvalidMemcpyDirection);
  if (height > 1 && (width > to_pitch || width > from_pitch)) return result_of(cudaErrorInvalidPitchValue);
  const CUDA_MEMCPY2D box{.srcMemoryType = CU_MEMORYTYPE_UNIFIED,
                          .srcDevice = on_device(from),
                          .srcPitch = from_pitch,
                          .dstMemoryType = CU_MEMORYTYPE_UNIFIED,
                          .dstDevice = on_device(to),
                          .dstPitch = to_pitch,
                          .WidthInBytes = width,
                          .Height = height};
  return in_context([&] { return copy(&box); });
}

/// Calls `copy` with the address of a part of a variable. `direction` is the one that involves the host.
template <typename Copy>
cudaError_t copy_symbol(const void* symbol, std::size_t bytes, std::size_t offset, cudaMemcpyKind kind,
                        cudaMemcpyKind direction, const Copy& copy) {
  return with_symbol(symbol, [&](std::byte* start, std::size_t size) {
    if (offset > size || bytes > size - offset) return cudaErrorInvalidValue;
    const bool is_possible =
        kind == direction || kind == cudaMemcpyDeviceToDevice || kind == cudaMemcpyDefault;
    return is_possible ? copy(start + offset) : cudaErrorInvalidMemcpyDirection;
  });
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name,readability-identifier-naming): they are
// CUDA's.
cudaError_t cudaMemcpy(void* to, const void* from, std::size_t bytes, cudaMemcpyKind kind) {
  switch (kind) {
    case cudaMemcpyHostToDevice: return pass_on(cuMemcpyHtoD, to, from, bytes);
    case cudaMemcpyDeviceToHost: return pass_on(cuMemcpyDtoH, to, from, bytes);
    case cudaMemcpyDeviceToDevice: return pass_on(cuMemcpyDtoD, to, from, bytes);
    case cudaMemcpyHostToHost:
    case cudaMemcpyDefault: return pass_on(cuMemcpy, to, from, bytes);
  }
  return result_of(cudaErrorInvalidMemcpyDirection);
}

cudaError_t cudaMemcpyAsync(void* to, const void* from, std::size_t bytes, cudaMemcpyKind kind,
                            cudaStream_t stream) {
  switch (kind) {
    case cudaMemcpyHostToDevice: return pass_on(cuMemcpyHtoDAsync, to, from, bytes, stream);
    case cudaMemcpyDeviceToHost: return pass_on(cuMemcpyDtoHAsync, to, from, bytes, stream);
    case cudaMemcpyDeviceToDevice: return pass_on(cuMemcpyDtoDAsync, to, from, bytes, stream);
    case cudaMemcpyHostToHost:
    case cudaMemcpyDefault: return pass_on(cuMemcpyAsync, to, from, bytes, stream);
  }
  return result_of(cudaErrorInvalidMemcpyDirection);
}

cudaError_t cudaMemcpy2D(void* to, std::size_t to_pitch, const void* from, std::size_t from_pitch,
                         std::size_t width, std::size_t height, cudaMemcpyKind kind) {
  return copy_rows(to, to_pitch, from, from_pitch, width, height, kind, cuMemcpy2DUnaligned);
}
cudaError_t cudaMemcpy2DAsync(void* to, std::size_t to_pitch, const void* from, std::size_t from_pitch,
                              std::size_t width, std::size_t height, cudaMemcpyKind kind,
                              cudaStream_t stream) {
  return copy_rows(to, to_pitch, from, from_pitch, width, height, kind,
                   [&](const CUDA_MEMCPY2D* box) { return cuMemcpy2DAsync(box, stream); });
}

cudaError_t cudaMemcpyToSymbol(const void* symbol, const void* from, std::size_t bytes, std::size_t offset,
                               cudaMemcpyKind kind) {
  return copy_symbol(symbol, bytes, offset, kind, cudaMemcpyHostToDevice,
                     [&](void* to) { return cudaMemcpy(to, from, bytes, kind); });
}
cudaError_t cudaMemcpyToSymbolAsync(const void* symbol, const void* from, std::size_t bytes,
                                    std::size_t offset, cudaMemcpyKind kind, cudaStream_t stream) {
  return copy_symbol(symbol, bytes, offset, kind, cudaMemcpyHostToDevice,
                     [&](void* to) { return cudaMemcpyAsync(to, from, bytes, kind, stream); });
}
cudaError_t cudaMemcpyFromSymbol(void* to, const void* symbol, std::size_t bytes, std::size_t offset,
                                 cudaMemcpyKind kind) {
  return copy_symbol(symbol, bytes, offset, kind, cudaMemcpyDeviceToHost,
                     [&](const void* from) { return cudaMemcpy(to, from, bytes, kind); });
}
cudaError_t cudaMemcpyFromSymbolAsync(void* to, const void* symbol, std::size_t bytes, std::size_t offset,
                                      cudaMemcpyKind kind, cudaStream_t stream) {
  return copy_symbol(symbol, bytes, offset, kind, cudaMemcpyDeviceToHost,
                     [&](const void* from) { return cudaMemcpyAsync(to, from, bytes, kind, stream); });
}

// These two have one form, for the legacy stream.
#ifndef CUDA_API_PER_THREAD_DEFAULT_STREAM
cudaError_t cudaMemcpyPeer(void* to, int /*to_device*/, const void* from, int /*from_device*/,
                           std::size_t bytes) {
  return pass_on(cuMemcpyPeer, to, nullptr, from, nullptr, bytes);
}
cudaError_t cudaMemcpyPeerAsync(void* to, int /*to_device*/, const void* from, int /*from_device*/,
                                std::size_t bytes, cudaStream_t stream) {
  return pass_on(cuMemcpyPeerAsync, to, nullptr, from, nullptr, bytes, stream);
}
#endif

cudaError_t cudaMemset(void* to, int value, std::size_t bytes) {
  return pass_on(cuMemsetD8, to, value, bytes);
}
cudaError_t cudaMemsetAsync(void* to, int value, std::size_t bytes, cudaStream_t stream) {
  return pass_on(cuMemsetD8Async, to, value, bytes, stream);
}
cudaError_t cudaMemset2D(void* to, std::size_t pitch, int value, std::size_t width, std::size_t height) {
  return pass_on(cuMemsetD2D8, to, pitch, value, width, height);
}
cudaError_t cudaMemset2DAsync(void* to, std::size_t pitch, int value, std::size_t width, std::size_t height,
                              cudaStream_t stream) {
  return pass_on(cuMemsetD2D8Async, to, pitch, value, width, height, stream);
}

cudaError_t cudaMallocAsync(void** address, std::size_t bytes, cudaStream_t stream) {
  return pass_on(cuMemAllocAsync, address, bytes, stream);
}
cudaError_t cudaMallocFromPoolAsync(void** address, std::size_t bytes, cudaMemPool_t pool,
                                    cudaStream_t stream) {
  return pass_on(cuMemAllocFromPoolAsync, address, bytes, pool, stream);
}
cudaError_t cudaFreeAsync(void* address, cudaStream_t stream) {
  return pass_on(cuMemFreeAsync, address, stream);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name,readability-identifier-naming)
