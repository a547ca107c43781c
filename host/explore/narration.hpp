#pragma once

#include <deque>
#include <set>

#include "host/explore/explore.hpp"
#include "host/explore/world.hpp"

namespace streamjam::explore {

/// Keeps the last events of a schedule, for a person to read and for a replay.
class Narration {
 public:
  explicit Narration(const Plan& plan) : plan_(plan) {}

  void before_move(const World& world, Move move);
  void step_began(const Op& op) { open_step_ = &op; }
  void step_ended(const Op& op);
  void task_started(const Op& op);
  void task_finished(const Op& op);

  // For both, `world` is the end of the schedule.
  void end_last_step(const World& world);
  /// Adds the host steps at which `actors`, and all that have moved, are left waiting.
  [[nodiscard]] Exploration to_exploration(const World& world, std::set<Index> actors);

 private:
  void add(Cue cue);
  [[nodiscard]] Exploration::Step in_words(const Cue& cue) const;

  const Plan& plan_;
  std::deque<Cue> cues_;
  std::uint64_t left_out_ = 0;
  /// Begun by the present move, and not ended.
  const Op* open_step_ = nullptr;
  bool rests_on_driver_ = false;
  std::vector<Move> moves_;
};

}  // namespace streamjam::explore
