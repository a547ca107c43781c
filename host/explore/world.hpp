#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "common/plan/lifetimes.hpp"
#include "device/model/api.hpp"
#include "host/explore/folding.hpp"
#include "host/explore/move.hpp"
#include "host/explore/stream_ordered_memory.hpp"

namespace streamjam::explore {

/// The rules by which a World runs its plan. With the defaults it runs the plan as written, on a GPU that
/// starts all work that it can.
struct Semantics {
  /// If set, long loops are folded. It must outlive the world and its copies.
  const Folding* folding = nullptr;
  /// If true, work may never start or resume unless CUDA's documentation promises that it does.
  bool only_promised_progress = false;
};

/// The state of a whole program and its GPU at one point of a schedule. It is a plain value that a search can
/// copy. It has no clock, so a kernel or a sleep may take any finite time.
class World {
 public:
  /// A CUDA call failed. If `name` is empty, a kernel read the wrong data instead.
  struct Error {
    Index op = no_index;
    std::string name;
    std::string message;
  };

  struct Actor {
    enum class Stage : std::uint8_t { before_step, inside_step, leaving_call };

    /// no_index once a thread has ended, and between callbacks.
    Index routine = no_index;
    Index place = 0;
    Stage stage = Stage::before_step;
  };

  explicit World(const Plan& plan, Semantics semantics = {});
  // Copying is most of a search. If these were inline, the linker could pick a caller's unoptimized copy.
  World(const World& other);
  World(World&& other) noexcept;
  World& operator=(const World& other);
  World& operator=(World&& other) noexcept;
  ~World();

  /// Lists the moves that are possible now. Work leaves its queue and events pass as soon as they can, so
  /// while any can, those are the only moves listed. Otherwise the moves that a replay cannot delay come
  /// first, so that a search prefers schedules that can be replayed.
  void list_moves(std::vector<Move>& moves) const;
  void apply(Move move, MoveObserver* observer = nullptr);

  [[nodiscard]] const Plan& plan() const { return *plan_; }
  [[nodiscard]] const Semantics& semantics() const { return semantics_; }
  [[nodiscard]] const model::Gpu& gpu() const { return gpu_; }
  [[nodiscard]] const model::Api& api() const { return api_; }
  [[nodiscard]] const Lifetimes& lifetimes() const { return lifetimes_; }
  [[nodiscard]] const StreamOrderedMemory& ordered_memory() const { return ordered_memory_; }
  [[nodiscard]] const Actor& actor(Index index) const { return actors_[index]; }

  /// The step that an actor is at, or nullptr.
  [[nodiscard]] const Op* step_of(Index actor) const;
  /// Whether the actor has begun its step, which means that it is in a call or has arrived at a barrier.
  [[nodiscard]] bool is_inside_step(Index actor) const {
    return actors_[actor].stage != Actor::Stage::before_step;
  }
  [[nodiscard]] bool can_move(Index actor) const;
  /// Whether a task that has begun is free to end.
  [[nodiscard]] bool may_end(const model::Task& task) const;
  /// Whether the move has to be made before any that is not urgent.
  [[nodiscard]] bool is_urgent(Move move) const;
  /// Whether a replay cannot hold the move back: a blocked call goes on, or work other than a kernel ends.
  [[nodiscard]] bool is_spontaneous(Move move) const;

  /// Returns how many times the op has run. For a loop, that is its finished rounds.
  [[nodiscard]] std::uint64_t executions(Index op) const { return executions_[op]; }
  /// Which execution of its op some pending work is, from 1.
  [[nodiscard]] std::uint64_t ordinal_of(const Request& work) const {
    return work.ordinal + skipped(*work.op);
  }
  /// A flag's value or a buffer's writes. See counter_of_buffer.
  [[nodiscard]] std::uint64_t counter(Index index) const { return counters_[index]; }
  [[nodiscard]] bool is_locked(Index mutex) const { return is_locked_[mutex]; }
  /// Whether folding has rewound this group of loops, so that the real program may be any number of periods
  /// further on. See Folding.
  [[nodiscard]] bool hides_rounds(Index group) const { return hides_rounds_[group]; }
  /// Returns the folded loop that must now choose between its next round and its last, or no_index.
  [[nodiscard]] Index loop_to_skip() const { return loop_to_skip_; }

  [[nodiscard]] bool has_completed() const;
  [[nodiscard]] bool has_stopped() const { return has_stopped_; }
  /// An error ends the schedule.
  [[nodiscard]] const std::optional<Error>& error() const { return error_; }

  /// Roughly the memory that a copy takes.
  [[nodiscard]] std::uint64_t bytes() const;

 private:
  class Mover;

  [[nodiscard]] std::uint64_t skipped(const Op& op) const { return skipped_.empty() ? 0 : skipped_[op.id]; }
  [[nodiscard]] bool counts_as_blocked(Index thread) const;
  void add_actor_moves(std::vector<Move>& moves, bool inside) const;

  const Plan* plan_;
  Semantics semantics_;
  model::Gpu gpu_;
  model::Api api_;
  std::vector<Actor> actors_;
  std::vector<std::uint64_t> executions_;
  std::vector<std::uint64_t> counters_;
  std::vector<bool> is_locked_;
  Lifetimes lifetimes_;
  StreamOrderedMemory ordered_memory_;
  std::optional<Error> error_;
  bool has_stopped_ = false;

  /// For each op, how much folding has added to its count of executions, modulo 2^64. Requests in the driver
  /// are numbered without this offset, so folding does not have to update them.
  std::vector<std::uint64_t> skipped_;
  std::vector<bool> hides_rounds_;
  Index loop_to_skip_ = no_index;
};

}  // namespace streamjam::explore
