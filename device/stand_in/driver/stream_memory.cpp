// Copies, memsets and stream-ordered allocations.

#include "device/stand_in/driver/actions.hpp"
#include "device/stand_in/driver/entry.hpp"
#include "device/stand_in/machine/captures.hpp"

using namespace streamjam;
using namespace streamjam::stand_in;

namespace {

/// The stream of a call with Async in its name. The others have none, and use stream 0.
using AsyncIn = std::optional<CUstream>;
constexpr AsyncIn not_async;

/// `make` gives the copy. Without Async, any but a copy within the device blocks. One within the host always
/// does.
template <typename Make>
CUresult queue_copy(AsyncIn handle, const Make& make) {
  return gpu_call([&] {
    const auto stream = stream_for(handle.value_or(nullptr));
    Copy copy = make();
    if (copy.width == 0 || copy.height == 0) return;
    const bool is_in_device = copy.to.is_on_device() && copy.from.is_on_device();
    const bool is_in_host = !copy.to.is_on_device() && !copy.from.is_on_device();
    if (!handle && stream->capture) spoil(*stream->capture, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    enqueue(*stream, std::move(copy), handle ? is_in_host && !stream->capture : !is_in_device);
  });
}

enum class Ends : std::uint8_t { any, to_device, to_host, in_device };

CUresult copy_bytes(CUdeviceptr to, CUdeviceptr from, std::size_t bytes, Ends ends, AsyncIn stream) {
  return queue_copy(stream, [&] {
    Copy copy = copy_of(pointer_of(to), pointer_of(from), bytes);
    if (bytes > 0 && (ends == Ends::to_device || ends == Ends::in_device)) require_known(copy.to);
    if (bytes > 0 && (ends == Ends::to_host || ends == Ends::in_device)) require_known(copy.from);
    return copy;
  });
}

CUresult queue_fill(const CUDA_MEMSET_NODE_PARAMS& parameters, AsyncIn handle) {
  return gpu_call([&] {
    const auto stream = stream_for(handle.value_or(nullptr));
    Fill fill = fill_of(parameters);
    if (fill.width == 0 || fill.height == 0) return;
    const bool blocks = !handle && !fill.to.is_on_device();
    enqueue(*stream, std::move(fill));
    if (blocks) make_call(*stream->context, OpKind::sync_stream, Call::stream_sync, stream.get());
  });
}

/// In a capture, the memory is allocated or freed at once, and its node does nothing.
void order_memory(Stream& stream, CUgraphNodeType type) {
  check_legacy_use(stream);
  if (stream.capture) {
    capture(stream, {type});
  } else {
    make_call(*stream.context, OpKind::alloc, Call::stream_ordered_memory);
    // A free marks its place in the stream as an event does. Only in the legacy stream can that hold anything
    // up.
    if (type == CU_GRAPH_NODE_TYPE_MEM_FREE && stream.kind == StreamKind::legacy)
      enqueue(stream, Record{std::make_shared<Moment>()});
  }
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name,readability-identifier-naming): they are
// CUDA's.
CUresult cuMemcpy(CUdeviceptr to, CUdeviceptr from, std::size_t bytes) {
  return copy_bytes(to, from, bytes, Ends::any, not_async);
}
CUresult cuMemcpyAsync(CUdeviceptr to, CUdeviceptr from, std::size_t bytes, CUstream stream) {
  return copy_bytes(to, from, bytes, Ends::any, stream);
}
CUresult cuMemcpyHtoD(CUdeviceptr to, const void* from, std::size_t bytes) {
  return copy_bytes(to, address_of(from), bytes, Ends::to_device, not_async);
}
CUresult cuMemcpyHtoDAsync(CUdeviceptr to, const void* from, std::size_t bytes, CUstream stream) {
  return copy_bytes(to, address_of(from), bytes, Ends::to_device, stream);
}
CUresult cuMemcpyDtoH(void* to, CUdeviceptr from, std::size_t bytes) {
  return copy_bytes(address_of(to), from, bytes, Ends::to_host, not_async);
}
CUresult cuMemcpyDtoHAsync(void* to, CUdeviceptr from, std::size_t bytes, CUstream stream) {
  return copy_bytes(address_of(to), from, bytes, Ends::to_host, stream);
}
CUresult cuMemcpyDtoD(CUdeviceptr to, CUdeviceptr from, std::size_t bytes) {
  return copy_bytes(to, from, bytes, Ends::in_device, not_async);
}
CUresult cuMemcpyDtoDAsync(CUdeviceptr to, CUdeviceptr from, std::size_t bytes, CUstream stream) {
  return copy_bytes(to, from, bytes, Ends::in_device, stream);
}
CUresult cuMemcpyPeer(CUdeviceptr to, CUcontext /*to_context*/, CUdeviceptr from, CUcontext /*from_context*/,
                      std::size_t bytes) {
  return cuMemcpyDtoD(to, from, bytes);
}
CUresult cuMemcpyPeerAsync(CUdeviceptr to, CUcontext /*to_context*/, CUdeviceptr from,
                           CUcontext /*from_context*/, std::size_t bytes, CUstream stream) {
  return cuMemcpyDtoDAsync(to, from, bytes, stream);
}
CUresult cuMemcpy2D(const CUDA_MEMCPY2D* box) {
  return queue_copy(not_async, [&] { return copy_of(out(box)); });
}
CUresult cuMemcpy2DUnaligned(const CUDA_MEMCPY2D* box) {
  return cuMemcpy2D(box);
}
CUresult cuMemcpy2DAsync(const CUDA_MEMCPY2D* box, CUstream stream) {
  return queue_copy(stream, [&] { return copy_of(out(box)); });
}

CUresult cuMemsetD8(CUdeviceptr to, unsigned char value, std::size_t count) {
  return queue_fill({to, 0, value, sizeof value, count, 1}, not_async);
}
CUresult cuMemsetD8Async(CUdeviceptr to, unsigned char value, std::size_t count, CUstream stream) {
  return queue_fill({to, 0, value, sizeof value, count, 1}, stream);
}
CUresult cuMemsetD16(CUdeviceptr to, unsigned short value, std::size_t count) {
  return queue_fill({to, 0, value, sizeof value, count, 1}, not_async);
}
CUresult cuMemsetD16Async(CUdeviceptr to, unsigned short value, std::size_t count, CUstream stream) {
  return queue_fill({to, 0, value, sizeof value, count, 1}, stream);
}
CUresult cuMemsetD32(CUdeviceptr to, unsigned value, std::size_t count) {
  return queue_fill({to, 0, value, sizeof value, count, 1}, not_async);
}
CUresult cuMemsetD32Async(CUdeviceptr to, unsigned value, std::size_t count, CUstream stream) {
  return queue_fill({to, 0, value, sizeof value, count, 1}, stream);
}
CUresult cuMemsetD2D8(CUdeviceptr to, std::size_t pitch, unsigned char value, std::size_t width,
                      std::size_t height) {
  return queue_fill({to, pitch, value, sizeof value, width, height}, not_async);
}
CUresult cuMemsetD2D8Async(CUdeviceptr to, std::size_t pitch, unsigned char value, std::size_t width,
                           std::size_t height, CUstream stream) {
  return queue_fill({to, pitch, value, sizeof value, width, height}, stream);
}

CUresult cuMemAllocAsync(CUdeviceptr* address, std::size_t bytes, CUstream handle) {
  return gpu_call([&] {
    require(address != nullptr);
    const auto stream = stream_for(handle);
    order_memory(*stream, CU_GRAPH_NODE_TYPE_MEM_ALLOC);
    out(address) = address_of(allocate(*stream->context, Memory::stream_ordered, bytes));
  });
}

CUresult cuMemAllocFromPoolAsync(CUdeviceptr* address, std::size_t bytes, CUmemoryPool pool,
                                 CUstream stream) {
  return pool != nullptr ? cuMemAllocAsync(address, bytes, stream) : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuMemFreeAsync(CUdeviceptr address, CUstream handle) {
  return gpu_call([&] {
    const auto stream = stream_for(handle);
    if (address == 0) return;
    const auto allocation = allocation_at(pointer_of(address));
    require(allocation->is_on_device());
    order_memory(*stream, CU_GRAPH_NODE_TYPE_MEM_FREE);
    machine().memory.remove(*allocation);
  });
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name,readability-identifier-naming)
