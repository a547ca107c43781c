#pragma once

#include "host/analysis/predict/parties.hpp"

namespace streamjam::watched {

/// Steps of different threads that would deadlock if all were made at once.
struct Cycle {
  /// Each wants what the next keeps, and the last wants what the first keeps.
  struct Link {
    Id dependency = no_id;
    Party::Kept keeps;
    Resource wants;
  };

  std::vector<Link> links;
  /// Something that the trace does not show may rule it out. It is worth a try, but not a warning.
  bool is_doubtful = false;
};

struct Cycles {
  static constexpr std::size_t longest = 4;

  /// One for each set of sites, the shortest first.
  std::vector<Cycle> found;
  /// False if the search was cut short, since there were too many to look at.
  bool is_complete = true;
};

/// Leaves out what cannot happen: steps under a common lock, steps of one thread, and steps that the making
/// or joining of a thread keeps apart.
Cycles find_cycles(const Dependencies& dependencies, const Rules& rules);

}  // namespace streamjam::watched
