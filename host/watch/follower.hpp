#pragma once

#include <optional>
#include <set>

#include "host/analysis/program/hangs.hpp"
#include "host/analysis/program/lost_time.hpp"
#include "host/analysis/program/process_report.hpp"
#include "host/trace/observer.hpp"
#include "host/watch/lookout.hpp"
#include "host/watch/watch.hpp"

namespace streamjam::watched {

/// The watchdog of one process, from its start or fork until it ends or becomes another program.
class Follower {
 public:
  enum class News : std::uint8_t { none, hung, cleared, had_gpu_error, ended };

  /// What is known of a process's end from outside it.
  struct Ending {
    /// As waitpid gives it, if this process was the one to be told.
    std::optional<int> status;
    /// The command failed, or was told to end. Otherwise a signal that ended an idle process is taken to be
    /// the program's own way of stopping its workers.
    bool has_command_failed = false;
  };

  /// Owns the descriptor of the trace, and throws std::runtime_error if it is not one. The last three
  /// arguments must outlive this.
  Follower(pid_t process, int descriptor, const ProgramOptions& options, Symbols& symbols,
           KernelTools& tools);
  void add_gpu_trace(int descriptor);

  /// Call it every few milliseconds, until the process has ended.
  News look();
  /// Time for which the process was stopped does not count towards a stall.
  void restart_clock() { running_since_ = last_sample_ = stamp_now(); }
  /// A signal is about to end the program. Its own handler may unwind the waits that a report should show.
  void keep_present_waits();
  void note_end();

  [[nodiscard]] const ProcessReport& report() const { return report_; }
  [[nodiscard]] bool uses_cuda() const { return observer_.reader.gpu_trace() != nullptr; }
  [[nodiscard]] bool has_ended() const { return has_ended_; }
  /// Whether it has waited so long that a report of it may follow soon.
  [[nodiscard]] bool is_near_hang() const { return !hang_ && !has_ended_ && (suspected_ || is_near_stall_); }
  /// Whether it was ended by a signal in a way that is worth a report only if the command fails.
  [[nodiscard]] bool was_stopped_quietly();

  /// The report, with every thread's present wait in place of any hang.
  ProcessReport present_state();
  /// Makes that the report, as a stall, unless it has a hang already. The process is about to be killed.
  void pass_deadline(const std::string& reason);
  /// Completes the report of a process that has ended, or that is no longer watched.
  void conclude(const Ending& ending);
  /// Gives `listener` the history, and what the latest hang was diagnosed from or else the present state.
  void hand_over_calls(const decltype(WatchListeners::on_calls)& listener);
  /// Gives the history to `listener`. Call it after conclude.
  template <typename Listener>
  void hand_over_history(const Listener& listener) {
    listener(history_, observer_, report_);
  }

 private:
  // follower.cpp looks for hangs.
  void ask_cuda(Duration patience);
  void learn_gpu();
  void sample_waits(const Observation& glance);
  News examine();
  [[nodiscard]] Observation without_suppressed(Observation observation) const;
  [[nodiscard]] std::optional<Hang> find_hang(const Observation& observation) const;
  [[nodiscard]] bool has_stood_still(const Hang& hang, const Observation& observation);
  bool confirm(const Hang& suspected);
  bool suppress(const Hang& hang, const Observation& observation);
  bool has_cleared(const Observation& observation);

  // follower_kernels.cpp looks at the GPU.
  [[nodiscard]] std::optional<Stamp> time_of_gpu_error() const;
  bool tells_gpu_error();
  /// Whether a debugger is looking. It tells the process too.
  bool is_being_looked_at();
  void prepare_for_stall(const Observation& observation);
  /// Diagnoses the hang anew from the kernels that are running. False if it is no hang, or if a look is
  /// awaited.
  bool see_kernels(Hang& hang, Observation& observation);

  // follower_reports.cpp writes the report.
  void note_limits();
  void declare(Hang hang, Observation observation);
  [[nodiscard]] int fatal_signal(const Ending& ending) const;
  Observation observe_end();
  Finding describe_end(const Ending& ending);
  void add_predictions();
  void add_warnings();

  const ProgramOptions& options_;
  Observer observer_;
  History history_;
  ProcessReport report_;
  Rules rules_;
  LostTime lost_time_;
  Lookout lookout_;
  bool is_near_stall_ = false;
  std::optional<std::uint64_t> started_;
  bool has_ended_ = false;
  bool ended_during_look_ = false;

  Stamp running_since_ = stamp_now();
  Stamp last_sample_ = running_since_;
  Stamp next_sample_ = 0;
  Stamp next_examination_ = 0;
  Stamp next_question_ = 0;

  /// The waits of the hang that the last examination found, and when they were first found.
  std::optional<std::vector<Stamp>> suspected_;
  Stamp suspected_since_ = 0;
  /// When each wait began that a suppression covers.
  std::set<Stamp> suppressed_;
  /// The current hang, until it clears.
  std::optional<Hang> hang_;
  Stamp hang_began_ = 0;
  std::optional<Observation> at_hang_;
  Observation last_examined_;
  std::optional<Observation> at_signal_;
};

}  // namespace streamjam::watched
