#include "device/inject/gpu/captures.hpp"

namespace streamjam::inject {
namespace {

/// Whether the capture forbids a call that names none of its streams and events.
bool forbids(const Captures::Capture& capture, const Entry& call, CUresult error) {
  const bool shares_context = capture.began.domain == call.domain;
  if (error == CUDA_ERROR_STREAM_CAPTURE_IMPLICIT) return shares_context && capture.is_in_blocking_stream;
  if (error != CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED) return false;
  if (call.call == Call::device_sync) return shares_context;
  return capture.began.thread == call.thread ? capture.mode != CU_STREAM_CAPTURE_MODE_RELAXED
                                             : capture.mode == CU_STREAM_CAPTURE_MODE_GLOBAL;
}

}  // namespace

std::uint64_t Captures::begin(Capture capture) {
  constexpr std::uint64_t kept = 16;
  const std::scoped_lock lock(mutex_);
  capture.number = ++latest_;
  std::erase_if(captures_,
                [&](const Capture& old) { return old.ended != never && old.number + kept < latest_; });
  captures_.push_back(capture);
  return capture.number;
}

void Captures::end(std::uint64_t number) {
  const std::scoped_lock lock(mutex_);
  const auto found = std::ranges::find(captures_, number, &Capture::number);
  if (found != captures_.end()) found->ended = stamp_now();
}

std::optional<Captures::Capture> Captures::spoiled_by(const Entry& call, CUresult error,
                                                      std::uint64_t touched) {
  const std::scoped_lock lock(mutex_);
  std::optional<Capture> spoiled;
  for (const Capture& capture : captures_) {
    // Its own thread may have noticed the damage and ended it, even before the refused call returned.
    if (capture.ended < call.entered) continue;
    if (touched != 0 ? capture.number != touched : !forbids(capture, call, error)) continue;
    // The thread's own capture explains the refusal by itself.
    if (!spoiled || capture.began.thread == call.thread) spoiled = capture;
  }
  return spoiled;
}

}  // namespace streamjam::inject
