// Making and destroying streams and events, and the calls that name an event and no stream.

#include <algorithm>

#include "device/stand_in/driver/entry.hpp"
#include "device/stand_in/machine/captures.hpp"
#include "device/stand_in/machine/notes.hpp"

using namespace streamjam;
using namespace streamjam::stand_in;

namespace {

/// Makes a call about an event, and returns its latest record, or null.
std::shared_ptr<Moment> record_for_call(const Event& event, OpKind kind, Call call) {
  if (event.capture && event.capture->has_ended) throw Refusal(CUDA_ERROR_INVALID_VALUE);
  if (event.capture) spoil(*event.capture, CUDA_ERROR_CAPTURED_EVENT);
  auto moment = event.moment;
  make_call(*event.context, kind, call);
  return moment;
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name,readability-identifier-naming): they are
// CUDA's.
CUresult cuStreamCreateWithPriority(CUstream* stream, unsigned flags, int priority) {
  return gpu_call([&] {
    require(stream != nullptr && flags <= CU_STREAM_NON_BLOCKING);
    Context& context = working_context();
    make_call(context, OpKind::create_stream, Call::create_stream);
    const StreamKind kind = flags == CU_STREAM_NON_BLOCKING ? StreamKind::non_blocking : StreamKind::blocking;
    out(stream) =
        machine().streams.add(make_stream(context, kind, std::clamp(priority, greatest_priority, 0)));
  });
}

CUresult cuStreamCreate(CUstream* stream, unsigned flags) {
  return cuStreamCreateWithPriority(stream, flags, 0);
}

CUresult cuStreamDestroy(CUstream handle) {
  return gpu_call([&] {
    const auto stream = machine().streams.at(handle);
    make_call(*stream->context, OpKind::destroy_stream, Call::destroy_stream);
    machine().streams.remove(handle);
    retire(*stream);
    // A capture ends with the stream that it began in.
    if (!stream->capture || stream->capture->streams.front() != stream) return;
    stream->capture->is_spoiled = true;
    guarded([&] { end_capture(*stream); });
  });
}

CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode* mode) {
  return quick_call([&] {
    require(out(mode) <= CU_STREAM_CAPTURE_MODE_RELAXED);
    std::swap(*mode, this_thread().capture_mode);
  });
}

CUresult cuEventCreate(CUevent* event, unsigned flags) {
  return gpu_call([&] {
    require(event != nullptr &&
            flags <= (CU_EVENT_BLOCKING_SYNC | CU_EVENT_DISABLE_TIMING | CU_EVENT_INTERPROCESS));
    require((flags & CU_EVENT_INTERPROCESS) == 0 || (flags & CU_EVENT_DISABLE_TIMING) != 0);
    out(event) = machine().events.add(std::make_shared<Event>(Event{&working_context(), flags}));
  });
}

CUresult cuEventDestroy(CUevent event) {
  return gpu_call([&] {
    const CUresult fault = machine().events.at(event)->context->fault;
    machine().events.remove(event);
    return fault;
  });
}

// A host function may make this one.
CUresult cuEventQuery(CUevent handle) {
  return quick_call([&] {
    const std::scoped_lock lock(machine().lock);
    machine().catch_up();
    const auto event = machine().events.at(handle);
    const auto moment = record_for_call(*event, OpKind::query, Call::query);
    return !moment || moment->has_come ? CUDA_SUCCESS : CUDA_ERROR_NOT_READY;
  });
}

CUresult cuEventSynchronize(CUevent handle) {
  return quick_call([&] {
    const std::scoped_lock lock(machine().lock);
    machine().catch_up();
    const auto event = machine().events.at(handle);
    if (const auto moment = record_for_call(*event, OpKind::sync_event, Call::event_sync))
      machine().await(*event->context, *moment);
    return event->context->fault;
  });
}

CUresult cuEventElapsedTime(float* milliseconds, CUevent first, CUevent last) {
  return gpu_call([&] {
    const std::array events{machine().events.at(first), machine().events.at(last)};
    for (const auto& event : events) {
      require(!event->capture);
      require(event->moment && (event->flags & CU_EVENT_DISABLE_TIMING) == 0, CUDA_ERROR_INVALID_HANDLE);
    }
    if (!events[0]->moment->has_come || !events[1]->moment->has_come) return CUDA_ERROR_NOT_READY;
    out(milliseconds) =
        std::chrono::duration<float, std::milli>(events[1]->moment->time - events[0]->moment->time).count();
    return CUDA_SUCCESS;
  });
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name,readability-identifier-naming)
