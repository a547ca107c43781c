#pragma once

#include <cstdint>

namespace streamjam {
inline namespace v1 {

/// How a scenario ended. A `deadlock` is a hang that is proved. A `stall` is a run that made no progress or
/// passed its deadline, with no such proof. `inconclusive` means that no answer was reached.
enum class Verdict : std::uint8_t { completes, deadlock, stall, error, inconclusive };

/// Why a scenario hung or failed. `streamjam explain` describes each cause. New causes are added at the end.
enum class Cause : std::uint8_t {
  legacy_stream,
  implicit_sync,
  lazy_loading,
  queue_aliasing,
  launch_queue_full,
  occupancy,
  host_callback,
  blocking_copy,
  launch_blocking,
  lock_order,
  missing_signal,
  circular_wait,
  unordered_access,
  capture_conflict,
  no_progress_guarantee,
  gil,
  fork,
  exit,
};

}  // namespace v1
}  // namespace streamjam
