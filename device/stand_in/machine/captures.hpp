#pragma once

#include "device/stand_in/machine/streams.hpp"

// The rules of stream capture. These throw Refusal where CUDA would fail, and need the Machine's lock.
namespace streamjam::stand_in {

void begin_capture(const std::shared_ptr<Stream>& stream, CUstreamCaptureMode mode);
CUgraph end_capture(Stream& stream);

/// Adds a node after the stream's last ones.
void capture(Stream& stream, GraphNode node);
/// The stream waits for an event that was recorded in a capture.
void join_capture(const std::shared_ptr<Stream>& stream, const Event& event);

/// Fails a call that a capture does not allow. The capture then fails too.
[[noreturn]] void spoil(StreamCapture& capture, CUresult error);
/// The capture that forbids any use of this stream, because it is the legacy stream. Otherwise null.
StreamCapture* capture_behind(const Stream& stream);
void check_legacy_use(const Stream& stream);
void check_captures_allow(const Context& context, Call call);

}  // namespace streamjam::stand_in
