#pragma once

#include <functional>
#include <string>
#include <vector>

#include "host/analysis/program/process_report.hpp"
#include "host/trace/observer.hpp"
#include "host/watch/options.hpp"

namespace streamjam {

/// All that is known of a watched command.
struct Watched {
  /// Those that started CUDA and those with something to tell, or else the command's own.
  std::vector<ProcessReport> processes;
  /// Why no process, or not every process, was watched.
  std::vector<std::string> problems;
  /// As waitpid gives it, if the command has ended.
  std::optional<int> status;
  bool was_killed = false;
  /// It was to run on the model, and some of it could not. `problems` says why.
  bool is_off_the_model = false;
  /// For a trial: the signal that cut it short, or 0.
  int interruption = 0;
  /// How many programs were followed, with a report or without.
  Index followed = 0;
};

/// Hears of things as they happen. None of these may throw.
struct WatchListeners {
  /// A process has hung, its hang has cleared, or it has ended. `all` already holds that report.
  std::function<void(const ProcessReport& report, bool is_last, const Watched& all)> on_news;
  /// The news so far belongs together, and should be told now. With a hang come the ranks that have not hung.
  std::function<void(const std::vector<ProcessReport>& bystanders)> on_pause;
  std::function<void(const Watched& state)> on_state;
  std::function<void(const std::string& message)> on_notice;
  /// If set, gets the state and the history of the first process to hang, or else of each one as it ends.
  std::function<void(const watched::Observation& state, const watched::History& history,
                     watched::Observer& observer, const ProcessReport& report)>
      on_calls;
  /// If set, gets each process's history once its report is complete. The observer gives names and lines.
  std::function<void(watched::History& history, watched::Observer& observer, const ProcessReport& report)>
      on_history;
};

/// Runs the command under the watchdog until it ends. Throws InputError if it cannot be run. It takes over
/// this process's signals and children for good, so only other trials and a report may follow it.
Watched watch_program(const ProgramOptions& options, const WatchListeners& listeners);

}  // namespace streamjam
