#pragma once

#include <string>
#include <vector>

#include "host/explore/backlog.hpp"
#include "host/explore/contention.hpp"

namespace streamjam::explore {

/// Given the waits that may last for ever, works out all that they could hold up. What it leaves unmarked is
/// not stuck at the end of any schedule.
struct HoldUps {
  /// `may_last` marks, by op, the host steps and the work whose own wait may never end.
  HoldUps(const Plan& plan, const Contention& contention, const Backlog& backlog,
          const std::vector<bool>& may_last);

  /// By op: an actor may never get past the step.
  std::vector<bool> steps;
  /// By op, for the steps of threads: the work that the step has queued may never end.
  std::vector<bool> work;
  /// A call may wait for ever for room to queue its work.
  bool queues_can_fill = false;
  /// Empty if waiting work holds up only what its own thread has put behind it, which is the same in every
  /// schedule. Otherwise one way in which the order of events may decide what is held up, in words.
  std::string interference;
};

}  // namespace streamjam::explore
