#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "common/plan/plan.hpp"

namespace streamjam::explore {

/// The orderings that hold in every schedule of a plan, whatever the number of rounds.
///
/// A *moment* is something that happens once in each execution of an op. Its *progress* is the share of those
/// executions in which it has happened so far, from 0 to 1. An arc from A to B says that whenever A happens,
/// B's progress is already at least A's, less the arc's lag. Lags therefore add up along a path.
struct PrecedenceGraph {
  /// The step begins and returns. The work that it queued starts and ends.
  enum class Phase : std::uint8_t { begins, returns, starts, ends, all_arrive };
  static constexpr Index phases = 5;

  static Index moment(Index op, Phase phase) { return (op * phases) + static_cast<Index>(phase); }

  struct Arc {
    Index to = no_index;
    double lag = 0;
    /// The arc only says that one thread performs its steps in order.
    bool is_program_order = false;
  };

  explicit PrecedenceGraph(const Plan& plan);

  /// By moment. The waits for earlier work are not here, since Precedence works them out as it goes.
  std::vector<std::vector<Arc>> arcs;
  /// By the moment of a wait that consumes all that several steps raise: the moments of those raises. One of
  /// them has got as far as the wait, but it is not known which.
  std::map<Index, std::vector<Index>> one_of;
};

}  // namespace streamjam::explore
