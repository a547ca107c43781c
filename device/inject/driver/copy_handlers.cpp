// Copies and memsets.

#include "device/inject/driver/handlers.hpp"

namespace streamjam::inject {
namespace {

struct Ends {
  Memory from = Memory::device;
  Memory to = Memory::device;
  std::uint64_t bytes = 0;
};

/// For the copies of one range. Each kind names its ends in its own way, and an array is on the device.
template <typename Copy>
Ends ends_of(Allocations& allocations, const Copy& copy) {
  Ends ends;
  if constexpr (requires { copy.src; }) ends.from = allocations.find(copy.src);
  if constexpr (requires { copy.dst; }) ends.to = allocations.find(copy.dst);
  if constexpr (requires { copy.srcHost; }) ends.from = allocations.find(number_of(copy.srcHost));
  if constexpr (requires { copy.dstHost; }) ends.to = allocations.find(number_of(copy.dstHost));
  if constexpr (requires { copy.ByteCount; }) ends.bytes = copy.ByteCount;
  return ends;
}

/// For the copies in two and three dimensions.
template <typename Copy>
  requires requires(Copy copy) { copy.pCopy; }
Ends ends_of(Allocations& allocations, const Copy& copy) {
  if (copy.pCopy == nullptr) return {};
  const auto& box = *copy.pCopy;
  const auto memory_of = [&](CUmemorytype type, const void* host, CUdeviceptr unified) {
    if (type == CU_MEMORYTYPE_HOST) return allocations.find(number_of(host));
    return type == CU_MEMORYTYPE_UNIFIED ? allocations.find(unified) : Memory::device;
  };
  Ends ends{memory_of(box.srcMemoryType, box.srcHost, box.srcDevice),
            memory_of(box.dstMemoryType, box.dstHost, box.dstDevice), box.WidthInBytes * box.Height};
  if constexpr (requires { box.Depth; }) ends.bytes *= box.Depth;
  return ends;
}

constexpr auto queue_copy = [](Caller& caller, const auto& given) {
  caller.queue(stream_in(given), WorkKind::copy);
  const auto [from, to, bytes] = ends_of(caller.process.allocations, given);
  Entry& entry = caller.entry;
  entry.object = bytes;
  entry.direction = to == Memory::device ? Direction::to_device : Direction::to_host;
  entry.is_pageable = from == Memory::pageable || to == Memory::pageable;
  // A copy within the device never waits for its stream.
  if (entry.call == Call::copy && from == Memory::device && to == Memory::device)
    entry.call = Call::copy_async;
};

}  // namespace

void add_copy_handlers(Handlers& handlers) {
  handlers.add(Call::copy, queue_copy, nullptr, STREAMJAM_FUNCTION(cuMemcpy),
               STREAMJAM_FUNCTION(cuMemcpyPeer), STREAMJAM_FUNCTION(cuMemcpyHtoD_v2),
               STREAMJAM_FUNCTION(cuMemcpyDtoH_v2), STREAMJAM_FUNCTION(cuMemcpyDtoD_v2),
               STREAMJAM_FUNCTION(cuMemcpyHtoA_v2), STREAMJAM_FUNCTION(cuMemcpyAtoH_v2),
               STREAMJAM_FUNCTION(cuMemcpyDtoA_v2), STREAMJAM_FUNCTION(cuMemcpyAtoD_v2),
               STREAMJAM_FUNCTION(cuMemcpyAtoA_v2), STREAMJAM_FUNCTION(cuMemcpy2D_v2),
               STREAMJAM_FUNCTION(cuMemcpy2DUnaligned_v2), STREAMJAM_FUNCTION(cuMemcpy3D_v2),
               STREAMJAM_FUNCTION(cuMemcpy3DPeer));
  handlers.add(Call::copy_async, queue_copy, nullptr, STREAMJAM_FUNCTION(cuMemcpyAsync),
               STREAMJAM_FUNCTION(cuMemcpyPeerAsync), STREAMJAM_FUNCTION(cuMemcpyHtoDAsync_v2),
               STREAMJAM_FUNCTION(cuMemcpyDtoHAsync_v2), STREAMJAM_FUNCTION(cuMemcpyDtoDAsync_v2),
               STREAMJAM_FUNCTION(cuMemcpyHtoAAsync_v2), STREAMJAM_FUNCTION(cuMemcpyAtoHAsync_v2),
               STREAMJAM_FUNCTION(cuMemcpy2DAsync_v2), STREAMJAM_FUNCTION(cuMemcpy3DAsync_v2),
               STREAMJAM_FUNCTION(cuMemcpy3DPeerAsync), STREAMJAM_FUNCTION(cuMemPrefetchAsync_v2));
#if CUDA_VERSION >= 13000
  handlers.add(Call::copy_async, queue_copy, nullptr, STREAMJAM_FUNCTION(cuMemcpyBatchAsync_v2),
               STREAMJAM_FUNCTION(cuMemcpy3DBatchAsync_v2));
#endif
  handlers.add(
      Call::memset,
      [](Caller& caller, const auto& given) { caller.queue(stream_in(given), WorkKind::memset); }, nullptr,
      STREAMJAM_FUNCTION(cuMemsetD8_v2), STREAMJAM_FUNCTION(cuMemsetD16_v2),
      STREAMJAM_FUNCTION(cuMemsetD32_v2), STREAMJAM_FUNCTION(cuMemsetD2D8_v2),
      STREAMJAM_FUNCTION(cuMemsetD2D16_v2), STREAMJAM_FUNCTION(cuMemsetD2D32_v2),
      STREAMJAM_FUNCTION(cuMemsetD8Async), STREAMJAM_FUNCTION(cuMemsetD16Async),
      STREAMJAM_FUNCTION(cuMemsetD32Async), STREAMJAM_FUNCTION(cuMemsetD2D8Async),
      STREAMJAM_FUNCTION(cuMemsetD2D16Async), STREAMJAM_FUNCTION(cuMemsetD2D32Async));
}

}  // namespace streamjam::inject
