#pragma once

#include <map>
#include <vector>

#include "host/analysis/timeline/tracks.hpp"

namespace streamjam {

/// What a run recorded of one lane. Each Index is that of a span in the timeline.
struct LaneHistory {
  /// A step that queued work in the lane, or a sync that waited for it.
  struct Call {
    const Op* op;
    Index span;
    std::uint32_t kernels_before;
    std::uint32_t callbacks_before;
  };

  std::vector<Call> calls;
  /// False if the earliest have been overwritten.
  bool has_all_calls = true;
  /// The kernels that were timed have consecutive numbers and consecutive spans.
  std::uint32_t first_kernel = 0;
  std::uint32_t kernels_started = 0;
  Index first_kernel_span = 0;
  /// By the number of callbacks before it.
  std::map<std::uint32_t, Index> callbacks;
  std::uint32_t callbacks_started = 0;
};

/// A kernel or a callback that was timed.
struct TimedWork {
  const Op* op;
  Index span;
  /// When its call had returned and the timed work before it in its lane had ended. Unset if that work's span
  /// was not kept.
  std::optional<double> ready;
  /// The op just before it in its lane, if that is a callback, a copy or a wait.
  const Op* behind = nullptr;
};

/// Follows the lane's work in order, once all spans are on the host's clock. Links each piece to its call,
/// gives each copy the span that the work around it leaves, and marks the first piece that had not started by
/// `now`.
void follow_lane(const Plan& plan, const LaneHistory& lane, double now, Tracks& tracks,
                 std::vector<TimedWork>& timed);

/// Gives a reason to all work that started well after it was ready.
void explain_late_work(const Plan& plan, std::vector<TimedWork> timed, Timeline& timeline);

}  // namespace streamjam
