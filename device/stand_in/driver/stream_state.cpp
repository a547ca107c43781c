// The calls that wait for a stream, ask about it, or capture it.

#include "device/stand_in/driver/entry.hpp"
#include "device/stand_in/machine/captures.hpp"

using namespace streamjam;
using namespace streamjam::stand_in;

namespace {

CUresult tell_of_capture(CUstream handle, CUstreamCaptureStatus* status, cuuint64_t* id, CUgraph* graph,
                         const CUgraphNode** tails, std::size_t* count) {
  return gpu_call([&] {
    const auto stream = stream_for(handle);
    require(capture_behind(*stream) == nullptr, CUDA_ERROR_STREAM_CAPTURE_IMPLICIT);
    out(status) = CU_STREAM_CAPTURE_STATUS_NONE;
    const StreamCapture* capture = stream->capture.get();
    if (capture == nullptr) return;
    *status = capture->is_spoiled ? CU_STREAM_CAPTURE_STATUS_INVALIDATED : CU_STREAM_CAPTURE_STATUS_ACTIVE;
    if (id != nullptr) *id = capture->id;
    if (graph != nullptr) *graph = reinterpret_cast<CUgraph>(capture->graph.get());
    if (count != nullptr) *count = stream->tails.size();
    if (tails == nullptr) return;
    stream->shown_tails.clear();
    for (const Index tail : stream->tails)
      stream->shown_tails.push_back(reinterpret_cast<CUgraphNode>(capture->graph->nodes[tail].get()));
    *tails = stream->shown_tails.data();
  });
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name,readability-identifier-naming): they are
// CUDA's.
CUresult cuStreamSynchronize(CUstream handle) {
  return gpu_call([&] {
    const auto stream = stream_for(handle);
    make_call(*stream->context, OpKind::sync_stream, Call::stream_sync, stream.get());
  });
}

CUresult cuStreamQuery(CUstream handle) {
  return gpu_call([&] {
    const auto stream = stream_for(handle);
    make_call(*stream->context, OpKind::query, Call::query, stream.get());
    return stream->context->is_idle(stream->place) ? CUDA_SUCCESS : CUDA_ERROR_NOT_READY;
  });
}

CUresult cuStreamGetFlags(CUstream stream, unsigned* flags) {
  return plain_call([&] {
    out(flags) =
        stream_for(stream)->kind == StreamKind::non_blocking ? CU_STREAM_NON_BLOCKING : CU_STREAM_DEFAULT;
  });
}

CUresult cuStreamGetPriority(CUstream stream, int* priority) {
  return plain_call([&] { out(priority) = stream_for(stream)->priority; });
}

CUresult cuStreamGetId(CUstream stream, unsigned long long* id) {
  return plain_call([&] { out(id) = stream_for(stream)->id; });
}

CUresult cuStreamGetCtx(CUstream stream, CUcontext* context) {
  return plain_call([&] { out(context) = reinterpret_cast<CUcontext>(stream_for(stream)->context); });
}

#if CUDA_VERSION >= 12080
CUresult cuStreamGetDevice(CUstream stream, CUdevice* device) {
  return plain_call([&] { out(device) = stream_for(stream)->context->device; });
}
#endif

CUresult cuStreamBeginCapture(CUstream stream, CUstreamCaptureMode mode) {
  return gpu_call([&] { begin_capture(stream_for(stream), mode); });
}

CUresult cuStreamEndCapture(CUstream stream, CUgraph* graph) {
  return gpu_call([&] {
    if (graph != nullptr) *graph = nullptr;
    auto* const captured = end_capture(*stream_for(stream));
    if (graph != nullptr) *graph = captured;
  });
}

CUresult cuStreamIsCapturing(CUstream stream, CUstreamCaptureStatus* status) {
  return tell_of_capture(stream, status, nullptr, nullptr, nullptr, nullptr);
}

#ifdef CUDA_API_PER_THREAD_DEFAULT_STREAM
#define STREAMJAM_FOR_THIS_BUILD(name) name##_ptsz
#else
#define STREAMJAM_FOR_THIS_BUILD(name) name
#endif

// No toolkit declares both forms of this one.
#undef cuStreamGetCaptureInfo_v2
#undef cuStreamGetCaptureInfo_v3
extern "C" CUresult STREAMJAM_FOR_THIS_BUILD(cuStreamGetCaptureInfo_v2)(CUstream stream,
                                                                        CUstreamCaptureStatus* status,
                                                                        cuuint64_t* id, CUgraph* graph,
                                                                        const CUgraphNode** tails,
                                                                        std::size_t* count) {
  return tell_of_capture(stream, status, id, graph, tails, count);
}

#if CUDA_VERSION >= 12030
extern "C" CUresult STREAMJAM_FOR_THIS_BUILD(cuStreamGetCaptureInfo_v3)(
    CUstream stream, CUstreamCaptureStatus* status, cuuint64_t* id, CUgraph* graph, const CUgraphNode** tails,
    const CUgraphEdgeData** edges, std::size_t* count) {
  if (edges != nullptr) *edges = nullptr;
  return tell_of_capture(stream, status, id, graph, tails, count);
}
#endif
// NOLINTEND(readability-inconsistent-declaration-parameter-name,readability-identifier-naming)
