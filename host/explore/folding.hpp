#pragma once

#include <cstdint>
#include <set>
#include <utility>
#include <vector>

#include "common/plan/plan.hpp"

namespace streamjam::explore {

class World;

/// Flags and buffers are both counters that only rise. The flags come first.
inline Index counter_of_buffer(const Plan& plan, Index buffer) {
  return plan.flags.size() + buffer;
}

/// The long loops whose rounds are alike. A step with `times` counts as a loop.
///
/// Loops that wait for each other's counters form a group. In one *period* each runs a fixed number of
/// rounds, and each counter rises by just what its waiters use up. So while all are midway, two states that
/// are whole periods apart have the same future, until a loop begins its last round. A folded world goes back
/// by whole periods whenever it can, and in return may skip to a last round. It thus has all the schedules of
/// the unfolded one, and perhaps more.
class Folding {
 public:
  struct Loop {
    Index op = no_index;
    /// The places of its thread's routine that it spans.
    Index first = 0;
    Index last = 0;
    std::uint64_t rounds_per_period = 1;
  };

  struct Counter {
    Index index = no_index;
    std::uint64_t rise = 0;
    /// Below this, a waiter outside the group could tell one period from the next.
    std::uint64_t floor = 0;
  };

  struct Group {
    std::vector<Loop> loops;
    /// Each op in the loops, in order, with its executions in a period.
    std::vector<std::pair<Index, std::uint64_t>> ops;
    std::vector<Counter> counters;
  };

  /// Loops of up to `longest_unfolded` rounds are left as they are.
  Folding(const Plan& plan, std::uint64_t longest_unfolded);

  [[nodiscard]] const std::vector<Group>& groups() const { return groups_; }
  /// no_index for an op that is not a folded loop.
  [[nodiscard]] Index group_of(Index loop) const { return group_of_[loop]; }
  /// The folded loops' numbers of rounds.
  [[nodiscard]] std::set<std::uint64_t> lengths() const;

  /// Whether each of the group's threads is in its loop, and before the last round.
  [[nodiscard]] bool is_midway(const World& world, Index group) const;
  // These two are for a group that is midway.
  [[nodiscard]] std::uint64_t periods_to_rewind(const World& world, Index group) const;
  /// 0 unless whole periods take this loop to its last round, and no other to its own.
  [[nodiscard]] std::uint64_t periods_to_last_round(const World& world, Index loop) const;

  /// Orders actors by group, and within one by how far they have got. Moving the least first keeps loops
  /// in step, so that their states repeat.
  [[nodiscard]] std::pair<Index, std::uint64_t> lead_of(const World& world, Index actor) const;

 private:
  const Plan* plan_;
  std::vector<Group> groups_;
  std::vector<Index> group_of_;
  /// By op: the outermost folded loop around it, if it has one.
  std::vector<Loop> outermost_;
};

}  // namespace streamjam::explore
