// Copies and memsets.

#include <numeric>

#include "device/inject/handlers/handlers.hpp"

namespace streamjam::inject {
namespace {

using std::size_t;

/// An end of a copy that is on the device, whatever its address.
constexpr std::optional<CUdeviceptr> on_device;

/// A function with no stream among its parameters uses stream 0, and the word in that place means nothing.
template <bool HasStream>
using StreamIf = std::conditional_t<HasStream, CUstream, const std::byte&>;

CUstream stream_of(CUstream stream) {
  return stream;
}
CUstream stream_of(const std::byte& /*nothing*/) {
  return nullptr;
}

void queue_copy(Caller& caller, CUstream stream, std::optional<CUdeviceptr> destination,
                std::optional<CUdeviceptr> source, size_t bytes) {
  caller.queue(stream, WorkKind::copy);
  const Memory from = source ? caller.process.allocations.find(*source) : Memory::device;
  const Memory to = destination ? caller.process.allocations.find(*destination) : Memory::device;
  Entry& entry = caller.entry;
  entry.object = bytes;
  entry.direction = to == Memory::device ? Direction::to_device : Direction::to_host;
  entry.is_pageable = from == Memory::pageable || to == Memory::pageable;
  // A copy within the device never waits for its stream.
  if (entry.call == Call::copy && from == Memory::device && to == Memory::device)
    entry.call = Call::copy_async;
}

template <bool IsAsync, typename Box>
constexpr auto copy_box = [](Caller& caller, const Box* box, StreamIf<IsAsync> stream) {
  if (box == nullptr) return;
  const auto end = [](CUmemorytype type, const void* host, CUdeviceptr unified) {
    if (type == CU_MEMORYTYPE_HOST) return std::optional(reinterpret_cast<CUdeviceptr>(host));
    return type == CU_MEMORYTYPE_UNIFIED ? unified : on_device;
  };
  size_t bytes = box->WidthInBytes * box->Height;
  if constexpr (!std::is_same_v<Box, CUDA_MEMCPY2D>) bytes *= box->Depth;
  queue_copy(caller, stream_of(stream), end(box->dstMemoryType, box->dstHost, box->dstDevice),
             end(box->srcMemoryType, box->srcHost, box->srcDevice), bytes);
};

/// Most copies have a form that takes a stream after the other parameters.
template <bool IsAsync>
void add_copies(Handlers& handlers) {
  using Stream = StreamIf<IsAsync>;
  const auto add = [&](std::string_view plain, std::string_view async, auto before) {
    handlers.add({IsAsync ? async : plain}, IsAsync ? Call::copy_async : Call::copy, before);
  };
  add("cuMemcpy", "cuMemcpyAsync",
      [](Caller& caller, CUdeviceptr to, CUdeviceptr from, size_t bytes, Stream stream) {
        queue_copy(caller, stream_of(stream), to, from, bytes);
      });
  add("cuMemcpyHtoD_v2", "cuMemcpyHtoDAsync_v2",
      [](Caller& caller, Unread, CUdeviceptr from, size_t bytes, Stream stream) {
        queue_copy(caller, stream_of(stream), on_device, from, bytes);
      });
  add("cuMemcpyDtoH_v2", "cuMemcpyDtoHAsync_v2",
      [](Caller& caller, CUdeviceptr to, Unread, size_t bytes, Stream stream) {
        queue_copy(caller, stream_of(stream), to, on_device, bytes);
      });
  add("cuMemcpyDtoD_v2", "cuMemcpyDtoDAsync_v2",
      [](Caller& caller, Unread, Unread, size_t bytes, Stream stream) {
        queue_copy(caller, stream_of(stream), on_device, on_device, bytes);
      });
  add("cuMemcpyPeer", "cuMemcpyPeerAsync",
      [](Caller& caller, Unread, Unread, Unread, Unread, size_t bytes, Stream stream) {
        queue_copy(caller, stream_of(stream), on_device, on_device, bytes);
      });
  add("cuMemcpyHtoA_v2", "cuMemcpyHtoAAsync_v2",
      [](Caller& caller, Unread, Unread, CUdeviceptr from, size_t bytes, Stream stream) {
        queue_copy(caller, stream_of(stream), on_device, from, bytes);
      });
  add("cuMemcpyAtoH_v2", "cuMemcpyAtoHAsync_v2",
      [](Caller& caller, CUdeviceptr to, Unread, Unread, size_t bytes, Stream stream) {
        queue_copy(caller, stream_of(stream), to, on_device, bytes);
      });
  add("cuMemcpy2D_v2", "cuMemcpy2DAsync_v2", copy_box<IsAsync, CUDA_MEMCPY2D>);
  add("cuMemcpy3D_v2", "cuMemcpy3DAsync_v2", copy_box<IsAsync, CUDA_MEMCPY3D>);
  add("cuMemcpy3DPeer", "cuMemcpy3DPeerAsync", copy_box<IsAsync, CUDA_MEMCPY3D_PEER>);
}

/// For work of which only the stream is read. `Leading` are the parameters before it.
template <WorkKind Kind, typename... Leading>
// NOLINTNEXTLINE(modernize-avoid-c-style-cast): the check takes the template's argument for a cast.
constexpr auto queue_after = [](Caller& caller, Leading..., CUstream stream) { caller.queue(stream, Kind); };

/// A batch is taken for one copy, with the ends of its first.
template <typename... Between>
constexpr auto copy_batch = [](Caller& caller, const CUdeviceptr* to, const CUdeviceptr* from,
                               const size_t* sizes, size_t count, Between..., CUstream stream) {
  if (to != nullptr && from != nullptr && sizes != nullptr && count > 0)
    queue_copy(caller, stream, *to, *from, std::accumulate(sizes, sizes + count, size_t{0}));
};

void add_other_copies(Handlers& handlers) {
  constexpr WorkKind copy = WorkKind::copy;
  using U = Unread;
  handlers.add({"cuMemcpy2DUnaligned_v2"}, Call::copy, copy_box<false, CUDA_MEMCPY2D>);
  handlers.add({"cuMemcpyDtoA_v2", "cuMemcpyAtoD_v2"}, Call::copy, [](Caller& caller, U, U, U, size_t bytes) {
    queue_copy(caller, nullptr, on_device, on_device, bytes);
  });
  handlers.add({"cuMemcpyAtoA_v2"}, Call::copy, [](Caller& caller, U, U, U, U, size_t bytes) {
    queue_copy(caller, nullptr, on_device, on_device, bytes);
  });
  handlers.add({"cuMemcpyBatchAsync"}, Call::copy_async, copy_batch<U, U, U, U>);
  handlers.add({"cuMemcpyBatchAsync_v2"}, Call::copy_async, copy_batch<U, U, U>);
  handlers.add({"cuMemcpy3DBatchAsync", "cuMemDiscardBatchAsync"}, Call::copy_async,
               queue_after<copy, U, U, U, U>);
  handlers.add({"cuMemcpy3DBatchAsync_v2"}, Call::copy_async, queue_after<copy, U, U, U>);
  handlers.add({"cuMemPrefetchAsync"}, Call::copy_async, queue_after<copy, U, U, CUdevice>);
  handlers.add({"cuMemPrefetchAsync_v2"}, Call::copy_async, queue_after<copy, U, U, CUmemLocation, unsigned>);
  handlers.add({"cuMemPrefetchBatchAsync", "cuMemDiscardAndPrefetchBatchAsync"}, Call::copy_async,
               queue_after<copy, U, U, U, U, U, U, U>);
}

void add_memsets(Handlers& handlers) {
  handlers.add({"cuMemsetD8_v2", "cuMemsetD16_v2", "cuMemsetD32_v2", "cuMemsetD2D8_v2", "cuMemsetD2D16_v2",
                "cuMemsetD2D32_v2"},
               Call::memset, [](Caller& caller) { caller.queue(nullptr, WorkKind::memset); });
  // Even in a struct, the value to set has a word to itself, since the next parameter is a size.
  handlers.add({"cuMemsetD8Async", "cuMemsetD16Async", "cuMemsetD32Async"}, Call::memset,
               queue_after<WorkKind::memset, Unread, Unread, Unread>);
  handlers.add({"cuMemsetD2D8Async", "cuMemsetD2D16Async", "cuMemsetD2D32Async"}, Call::memset,
               queue_after<WorkKind::memset, Unread, Unread, Unread, Unread, Unread>);
}

}  // namespace

void add_copy_handlers(Handlers& handlers) {
  add_copies<false>(handlers);
  add_copies<true>(handlers);
  add_other_copies(handlers);
  add_memsets(handlers);
}

}  // namespace streamjam::inject
