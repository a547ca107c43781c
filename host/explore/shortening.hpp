#pragma once

#include <functional>

#include "host/explore/counterexample.hpp"

namespace streamjam::explore {

struct ShorteningBudget {
  /// For trying every shorter schedule, in the units of Search::effort.
  std::uint64_t effort = 0;
  std::function<bool()> has_time;
};

/// Like `counterexample`, but for the shortest schedule that it can find with the same verdict and causes.
/// That schedule stops where the deadlock has formed, so it also shows the first round that can hang.
Explored shortest_counterexample(const Plan& plan, const Reduction& reduction, const Schedule& schedule,
                                 const ShorteningBudget& budget);

}  // namespace streamjam::explore
