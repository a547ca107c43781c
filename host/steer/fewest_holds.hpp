#pragma once

#include "host/steer/tries.hpp"

namespace streamjam::steer {

/// Holds that make the program go wrong, and how reliably.
struct Culprits {
  Holds holds;
  /// The latest try that went wrong under just these holds.
  Try witness;
  /// How many more runs had just these holds, and how many of those went wrong in the same way.
  std::uint64_t reruns = 0;
  std::uint64_t repeats = 0;
};

/// Leaves holds out for as long as the program still goes wrong in the same way. `culprits` is the best so
/// far, also when a try throws. It begins with the try that went wrong, and its holds.
void find_fewest_holds(Tries& tries, Culprits& culprits);

}  // namespace streamjam::steer
