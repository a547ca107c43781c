#pragma once

#include <mutex>
#include <optional>
#include <vector>

#include "device/inject/core/trace_writer.hpp"
#include "device/inject/gpu/real_driver.hpp"

namespace streamjam::inject {

/// The stream captures that are open, and the latest that have ended. Any thread may call these.
class Captures {
 public:
  struct Capture {
    /// The call that began it.
    Entry began;
    CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_GLOBAL;
    bool is_in_blocking_stream = false;
    std::uint64_t number = 0;
    Stamp ended = never;
  };

  /// Returns its number, which is never 0.
  std::uint64_t begin(Capture capture);
  void end(std::uint64_t number);

  /// The capture because of which the driver refused `call` with `error`. `touched` is the capture that the
  /// call's own stream or event is part of, or 0.
  std::optional<Capture> spoiled_by(const Entry& call, CUresult error, std::uint64_t touched);

 private:
  std::mutex mutex_;
  std::vector<Capture> captures_;
  std::uint64_t latest_ = 0;
};

}  // namespace streamjam::inject
