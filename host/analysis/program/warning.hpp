#pragma once

#include <cstdint>
#include <string>

#include "common/text/enum_names.hpp"
#include "host/analysis/predict/prediction.hpp"
#include "host/trace/observation.hpp"

namespace streamjam {

enum class WarningKind : std::uint8_t {
  implicit_sync,
  lazy_loading,
  blocking_copy,
  legacy_stream,
  launch_queue_full,
  unrecorded_event,
  failed_launch,
  pending_at_exit,
  call_in_callback,
  spoiled_capture,
  cuda_after_fork,
  gpu_error,
  predicted_deadlock,
};

constexpr std::string_view name_of(WarningKind value) {
  switch (value) {
    case WarningKind::implicit_sync: return "implicit-sync";
    case WarningKind::lazy_loading: return "lazy-loading";
    case WarningKind::blocking_copy: return "blocking-copy";
    case WarningKind::legacy_stream: return "legacy-stream";
    case WarningKind::launch_queue_full: return "launch-queue-full";
    case WarningKind::unrecorded_event: return "unrecorded-event";
    case WarningKind::failed_launch: return "failed-launch";
    case WarningKind::pending_at_exit: return "pending-at-exit";
    case WarningKind::call_in_callback: return "call-in-callback";
    case WarningKind::spoiled_capture: return "spoiled-capture";
    case WarningKind::cuda_after_fork: return "cuda-after-fork";
    case WarningKind::gpu_error: return "gpu-error";
    case WarningKind::predicted_deadlock: return "predicted-deadlock";
  }
  return {};
}

/// Something that one call site of a watched program did, and that could become a hang or a wrong result.
struct Warning {
  WarningKind kind = WarningKind::implicit_sync;
  watched::Location location;
  /// What was waited for, an error's name, or what was pending. It may be empty.
  std::string detail;
  /// How often. Waits are sampled, so for them it is the calls that were seen waiting.
  std::uint64_t count = 0;
  /// The time that threads were seen to wait because of it, added up.
  Duration lost{};
  /// Where the capture began, the callback was queued, or the process was forked.
  watched::Location origin;
  /// It has parts only for a predicted deadlock.
  Prediction prediction;
};

}  // namespace streamjam
