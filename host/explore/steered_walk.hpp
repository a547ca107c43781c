#pragma once

#include <random>
#include <set>
#include <vector>

#include "host/explore/world.hpp"

namespace streamjam::explore {

/// Steers a random schedule toward a deadlock that is known from a later round.
struct Steering {
  /// The steps at which the deadlock's threads and callbacks are stuck. Whoever comes to one of them waits
  /// before it for as long as anything else can move.
  std::set<Index> last_steps;
  /// By thread, the last round that it may begin. A thread with 0 does not move.
  std::vector<std::uint64_t> last_rounds;
};

/// Makes moves until the steering allows no more, and shows each to `observer`.
void walk_steered(World& world, const Steering& steering, std::mt19937_64& random, MoveObserver& observer);

}  // namespace streamjam::explore
