#pragma once

#include <cstdint>
#include <span>

#include "host/harness/pool/lane_writer.hpp"

namespace streamjam {

/// Records the steps of one actor in the journal. Each call of a begin function needs a call of an end
/// function.
class StepWriter {
 public:
  /// `lanes` has a writer for each lane of the plan.
  StepWriter(const Journal& journal, Index actor, std::span<LaneWriter> lanes)
      : journal_(journal), record_(journal.actors[actor]), lanes_(lanes) {}

  /// If the step sets a flag, this raises it, and returns the total that host steps have added to that flag.
  std::uint64_t begin_host_step(const Op& op, std::uint64_t ordinal);
  /// If the op queues work, its lane must have room.
  Request begin_call(const Op& op, std::uint64_t ordinal, Call call);
  /// Shows the actor as waiting for room in the op's lane.
  void begin_wait_for_room(const Op& op, std::uint64_t ordinal) { enter_call(op.id, ordinal, op.call, 0, 0); }
  void end_wait_for_room() { leave(); }
  void end_step(const Op& op);

  /// These record and make a Streak of launches, and return how many they made, from 1 to `most`. The actor's
  /// last step must have been a launch in the same lane, and no launch may wait for a flag or set one. The
  /// first repeats the op. The second goes on to the ops that follow it, which must be alike: see Shortcut.
  std::uint32_t launch_again(Driver& driver, const Op& op, std::uint64_t ordinal, std::uint64_t most);
  std::uint32_t launch_steps(Driver& driver, const Op& op, std::uint64_t most);

 private:
  /// The journal shows the streak as starting at the op `first`, for which `op` can stand in.
  std::uint32_t launch_streak(Driver& driver, const Op& op, Index first, std::uint64_t ordinal,
                              std::uint64_t most, std::uint32_t op_stride);
  void enter_call(Index op, std::uint64_t ordinal, Call call, Ticket entered, Ticket record);
  void enter(Index op, std::uint64_t ordinal);
  void leave() { store(record_.turns, load(record_.turns) + 1); }

  const Journal& journal_;
  ActorRecord& record_;
  std::span<LaneWriter> lanes_;
  Submission* submission_ = nullptr;
};

}  // namespace streamjam
