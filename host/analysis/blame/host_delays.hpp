#pragma once

#include "host/analysis/blame/gpu_delays.hpp"

namespace streamjam::blame {

/// Explains why a thread was late to queue work.
class HostDelays {
 public:
  /// All three must outlive this.
  HostDelays(const Execution& execution, const Rules& rules, const GpuDelays& gpu);

  /// Call it with each step, in order.
  void add(Index step);
  /// For the step that was just added, which queues work: charges what its thread did during `late`, as far
  /// back as its previous such step. Returns the time in which the thread had nothing to do, which is not
  /// lost.
  Stamp explain(Index step, Interval late, Ledger& ledger);

 private:
  struct Thread {
    /// Since it last queued work, and including that step.
    std::vector<Index> steps;
    /// No moment of a thread is charged twice.
    Stamp charged_until = 0;
    /// A thread that had not waited for the GPU would have been this far ahead of it. So that much of its
    /// next work on the host would have cost nothing, and is charged to the wait.
    Stamp head_start = 0;
    Reason head_start_lost_by;
  };

  static void charge_host_work(Thread& thread, Reason reason, Stamp time, Ledger& ledger);
  static Stamp explain_wait(Thread& thread, const Execution::Step& step, Stamp time, Ledger& ledger);
  void explain_call(Thread& thread, const Execution::Step& step, Interval late, Ledger& ledger) const;
  void explain_submission(Thread& thread, const Execution::Step& step, Interval late, Ledger& ledger) const;
  /// The call of another thread that kept a lock of the driver which `step` needs, or nullptr.
  [[nodiscard]] const Execution::Step* holder_against(const Execution::Step& step, Interval late) const;
  [[nodiscard]] std::optional<Delay> delay_by_blocking(const Execution::Step& step) const;
  [[nodiscard]] Claim claim_of(const Execution::Step& step) const;

  const Execution& execution_;
  const Rules& rules_;
  const GpuDelays& gpu_;
  std::vector<Thread> threads_;
  /// By stream.
  std::vector<bool> is_shared_;
  /// The calls that blocked with a lock of the driver, in the order of their ends.
  std::vector<Index> holders_;
  /// By process: when at least two of its threads were in calls that queue work.
  std::map<Index, Periods> contended_;
  /// What a launch call takes when nothing hinders it.
  Stamp usual_launch_ = 0;
};

}  // namespace streamjam::blame
