#pragma once

#include <cstdint>
#include <random>
#include <vector>

#include "host/harness/pool/pool.hpp"
#include "host/harness/pool/shortcuts.hpp"
#include "host/harness/pool/stage.hpp"
#include "host/harness/pool/step_writer.hpp"

namespace streamjam {

/// Performs the steps of one thread, or of one lane's callbacks, and journals each of them. This is the
/// launch path: it does not allocate, lock, log or look a name up.
class alignas(64) Actor {
 public:
  Actor(Stage& stage, Index index, const PoolOptions& options);

  /// Does the one-time work that would slow a thread's first round. Call it on that thread.
  void warm_up(Index routine);
  /// Returns false if the routine failed, which it records in the journal, or if the watchdog has ended the
  /// run.
  bool perform(Index routine) noexcept;
  /// Performs the callback's routine. `callbacks_before` counts the earlier callbacks of its lane.
  void perform_callback(const Op& callback, std::uint32_t callbacks_before) noexcept;

 private:
  void prepare(Index routine);
  /// Returns how many steps it performed.
  Index perform_from(const Plan::Routine& steps, Index place);
  void perform_step(const Op& op, std::uint64_t times);
  void perform_once(const Op& op, std::uint64_t ordinal);
  void perform_host_step(const Op& op, std::uint64_t ordinal);
  void call_cuda(const Op& op, std::uint64_t ordinal);
  void wait_for_room(const Op& op, std::uint64_t ordinal);
  void pause();
  void wait_for_cue();
  void perform_and_record(const Op& op, std::uint64_t ordinal);
  StepSpan& begin_span(const Op& op, std::uint32_t kernels_before, std::uint32_t callbacks_before);

  Stage& stage_;
  const Journal& journal_;
  const Plan& plan_;
  Index index_;
  StepWriter writer_;
  /// The lane of the last step, if that was a plain launch. More of those need no ticket of their own.
  Index streak_lane_ = no_index;
  /// The rounds done by each loop of the routine, by its place there.
  std::vector<std::uint64_t> rounds_;
  /// Whether each step must still wait for a replay to let it begin.
  bool is_gated_;
  /// Empty unless the run records a timeline.
  std::span<StepSpan> spans_;
  Duration jitter_;
  std::minstd_rand random_;
  /// By place in a thread's routine. Empty if each step needs attention of its own.
  std::vector<Shortcut> shortcuts_;
};

}  // namespace streamjam
