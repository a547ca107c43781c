#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "common/scenario/verdict.hpp"
#include "host/explore/reduction.hpp"

namespace streamjam::explore {

/// A function that replays a fixed list of moves from the initial state, and returns the resulting world.
using Walk = std::function<World(MoveObserver&)>;

/// A schedule, up to where its verdict is certain.
struct Schedule {
  Verdict verdict = Verdict::completes;
  /// The number of moves.
  std::uint64_t length = 0;
  /// The plan and the reduction must outlive it.
  Walk walk;
};

inline Walk from_the_start(const Plan& plan, Semantics semantics) {
  return [&plan, semantics](MoveObserver&) { return World(plan, semantics); };
}

/// Returns a walk that continues `before`, and takes the next of `decisions` wherever Reduction::run_ahead
/// leaves a choice.
inline Walk by_decisions(Walk before, const Reduction& reduction, std::vector<Move> decisions) {
  return [before = std::move(before), &reduction, decisions = std::move(decisions)](MoveObserver& observer) {
    constexpr auto without_limit = std::numeric_limits<std::uint64_t>::max();
    World world = before(observer);
    std::vector<Move> moves;
    reduction.run_ahead(world, moves, without_limit, &observer);
    for (const Move decision : decisions) {
      world.apply(decision, &observer);
      reduction.run_ahead(world, moves, without_limit, &observer);
    }
    return world;
  };
}

inline Verdict verdict_at_end(const World& world) {
  if (world.error()) return Verdict::error;
  return world.has_completed() ? Verdict::completes : Verdict::deadlock;
}

/// Copying this much of a world is as much effort as one move.
inline constexpr std::uint64_t bytes_per_move = 256;

inline std::uint64_t effort_of_copy(const World& world) {
  return world.bytes() / bytes_per_move;
}

/// One way to go through a plan's schedules.
class Search {
 public:
  Search() = default;
  virtual ~Search() = default;
  Search(const Search&) = delete;
  Search& operator=(const Search&) = delete;

  /// Does a small, bounded amount of searching. If a schedule reached its end, returns that schedule.
  virtual std::optional<Schedule> step() = 0;
  [[nodiscard]] virtual bool can_go_on() const = 0;

  /// The work done so far: one unit for each move, plus a cost by size for each copy and digest of a world.
  /// Budgets use this in place of a clock, so the same seed always gives the same answer.
  [[nodiscard]] std::uint64_t effort() const { return effort_; }

 protected:
  static constexpr std::uint64_t moves_per_step = 4096;

  void spend(std::uint64_t effort) { effort_ += effort; }
  void spend_on_copy(const World& world) { spend(effort_of_copy(world)); }

 private:
  std::uint64_t effort_ = 0;
};

}  // namespace streamjam::explore
