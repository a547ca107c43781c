#include "device/stand_in/machine/captures.hpp"

#include <algorithm>

#include "device/stand_in/machine/machine.hpp"

namespace streamjam::stand_in {
namespace {

/// Whether all the captured work comes before the end of the first stream.
bool is_joined(const StreamCapture& capture) {
  const auto& nodes = capture.graph->nodes;
  std::vector<bool> is_awaited(nodes.size());
  for (const Index tail : capture.streams.front()->tails) is_awaited[tail] = true;
  for (const auto& node : nodes) {
    for (const Index earlier : node->after) is_awaited[earlier] = true;
  }
  return std::ranges::count(is_awaited, false) == 0;
}

/// As the documentation of cuThreadExchangeStreamCaptureMode has it.
bool forbids_unsafe_calls(const StreamCapture& capture, const Thread& thread) {
  if (thread.capture_mode == CU_STREAM_CAPTURE_MODE_RELAXED) return false;
  if (capture.thread == &thread) return capture.mode != CU_STREAM_CAPTURE_MODE_RELAXED;
  return thread.capture_mode == CU_STREAM_CAPTURE_MODE_GLOBAL &&
         capture.mode == CU_STREAM_CAPTURE_MODE_GLOBAL;
}

}  // namespace

void begin_capture(const std::shared_ptr<Stream>& stream, CUstreamCaptureMode mode) {
  require(mode <= CU_STREAM_CAPTURE_MODE_RELAXED);
  require(stream->kind != StreamKind::legacy, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
  require(!stream->capture, CUDA_ERROR_ILLEGAL_STATE);
  make_call(*stream->context, OpKind::mem_info, Call::capture);
  stream->capture = std::make_shared<StreamCapture>(
      StreamCapture{++machine().ids, mode, &this_thread(), {stream}, std::make_shared<Graph>()});
  machine().graphs.add(stream->capture->graph);
  machine().captures.push_back(stream->capture);
}

CUgraph end_capture(Stream& stream) {
  const auto ended = stream.capture;
  if (!ended) throw Refusal(CUDA_ERROR_ILLEGAL_STATE);
  if (ended->streams.front().get() != &stream) spoil(*ended, CUDA_ERROR_STREAM_CAPTURE_UNMATCHED);
  const bool is_right_thread =
      ended->thread == &this_thread() || ended->mode == CU_STREAM_CAPTURE_MODE_RELAXED;
  CUresult result = is_joined(*ended) ? CUDA_SUCCESS : CUDA_ERROR_STREAM_CAPTURE_UNJOINED;
  if (ended->is_spoiled) result = CUDA_ERROR_STREAM_CAPTURE_INVALIDATED;
  if (!is_right_thread) result = CUDA_ERROR_STREAM_CAPTURE_WRONG_THREAD;
  ended->has_ended = true;
  std::erase(machine().captures, ended);
  for (const auto& member : std::exchange(ended->streams, {})) {
    member->capture.reset();
    member->tails.clear();
  }
  const auto graph = std::exchange(ended->graph, nullptr);
  if (result != CUDA_SUCCESS) {
    graph->forget();
    throw Refusal(result);
  }
  make_call(*stream.context, OpKind::mem_info, Call::capture);
  return reinterpret_cast<CUgraph>(graph.get());
}

void capture(Stream& stream, GraphNode node) {
  require(stream.capture && !stream.capture->is_spoiled, CUDA_ERROR_STREAM_CAPTURE_INVALIDATED);
  node.after = stream.tails;
  stream.tails = {stream.capture->graph->add(std::move(node)).place};
}

void join_capture(const std::shared_ptr<Stream>& stream, const Event& event) {
  StreamCapture& joined = *event.capture;
  require(!joined.has_ended);
  if (stream->kind == StreamKind::legacy) spoil(joined, CUDA_ERROR_STREAM_CAPTURE_IMPLICIT);
  if (stream->capture && stream->capture != event.capture) {
    stream->capture->is_spoiled = true;
    spoil(joined, CUDA_ERROR_STREAM_CAPTURE_MERGE);
  }
  require(!joined.is_spoiled, CUDA_ERROR_STREAM_CAPTURE_INVALIDATED);
  if (!std::exchange(stream->capture, event.capture)) joined.streams.push_back(stream);
  for (const Index tail : event.tails) {
    if (std::ranges::count(stream->tails, tail) == 0) stream->tails.push_back(tail);
  }
}

void spoil(StreamCapture& capture, CUresult error) {
  capture.is_spoiled = true;
  throw Refusal(error);
}

StreamCapture* capture_behind(const Stream& stream) {
  if (stream.kind != StreamKind::legacy) return nullptr;
  for (const auto& open : machine().captures) {
    const auto is_ordered = [&](const auto& other) {
      return other->context == stream.context && Rules::legacy_orders(stream.kind, other->kind);
    };
    if (std::ranges::any_of(open->streams, is_ordered)) return open.get();
  }
  return nullptr;
}

void check_legacy_use(const Stream& stream) {
  if (StreamCapture* open = capture_behind(stream)) spoil(*open, CUDA_ERROR_STREAM_CAPTURE_IMPLICIT);
}

void check_captures_allow(const Context& context, Call call) {
  bool is_allowed = true;
  for (const auto& open : machine().captures) {
    const bool syncs_it = call == Call::device_sync && open->streams.front()->context == &context;
    if (!syncs_it &&
        !(context.rules().of(call).unsafe_in_capture && forbids_unsafe_calls(*open, this_thread())))
      continue;
    open->is_spoiled = true;
    is_allowed = false;
  }
  require(is_allowed, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
}

}  // namespace streamjam::stand_in
