#pragma once

#include <random>
#include <set>

#include "host/explore/search.hpp"

namespace streamjam::explore {

/// Follows one schedule after another to its end, and remembers none. The first two favour the first and
/// the last actor. After that they alternate between uniform choices and PCT (probabilistic concurrency
/// testing), which gives everyone a random priority and demotes the leader at a few random points. In every
/// other uniform schedule the GPU and the callback thread are slow, so that the queues fill.
class RandomSearch final : public Search {
 public:
  /// With `openings`, a schedule is dropped after a few rounds' worth of moves, unless it seems to hang by
  /// then. Most faults can show in the first rounds, and a large scenario has time for very few whole
  /// schedules.
  enum class Reach : std::uint8_t { whole_schedules, openings };

  RandomSearch(const Plan& plan, Semantics semantics, const Reduction& reduction, std::uint64_t seed,
               Reach reach = Reach::whole_schedules);

  std::optional<Schedule> step() override;
  [[nodiscard]] bool can_go_on() const override { return has_choices_; }

  /// How many it has begun and left behind.
  [[nodiscard]] std::uint64_t schedules() const { return schedules_; }

 private:
  void begin_schedule();
  void begin_next_schedule();
  [[nodiscard]] Walk walk_so_far() const;
  Move decide();
  Move decide_without_priorities();
  std::int64_t& priority_of(Move move);
  Index pick_below(Index count) { return std::uniform_int_distribution<Index>(0, count - 1)(random_); }

  const Plan& plan_;
  const Reduction& reduction_;
  std::mt19937_64 random_;
  Reach reach_;
  bool has_choices_ = true;
  std::uint64_t schedules_ = 0;
  Index most_decisions_ = 1;

  World world_;
  std::uint64_t length_ = 0;
  bool goes_to_its_end_ = true;
  std::vector<Move> moves_;
  std::vector<Move> decisions_;
  /// Of the actors, then of the streams. Empty for uniform choices.
  std::vector<std::int64_t> priorities_;
  std::set<Index> demotions_;
  bool is_gpu_slow_ = false;
};

}  // namespace streamjam::explore
