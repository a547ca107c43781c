#pragma once

#include <vector>

#include "host/explore/hold_ups.hpp"

namespace streamjam::explore {

/// The waits of a plan that may last for ever, and what they may hold up.
struct LastingWaits {
  /// By op: the lock, the wait for a flag or the other host wait may never end.
  std::vector<bool> may_last;
  HoldUps hold_ups;
};

/// Marks, by op, every step and all work that has a wait of its own.
std::vector<bool> all_waits(const Plan& plan);

/// Unmarks each wait that is sure to end even if all that are still marked, itself included, last for ever.
/// It repeats this until no more can be unmarked.
LastingWaits narrow_down(const Plan& plan, const Contention& contention, const Backlog& backlog,
                         Precedence& precedence, std::vector<bool> may_last);

}  // namespace streamjam::explore
