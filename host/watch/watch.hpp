#pragma once

#include <csignal>
#include <functional>
#include <string>
#include <vector>

#include "common/driver/profile.hpp"
#include "host/watch/injection.hpp"
#include "host/analysis/program/process_report.hpp"

namespace streamjam {

struct ProgramOptions {
  std::vector<std::string> command;
  Profile profile;
  Duration timeout = std::chrono::seconds(10);
  /// At the first hang, the command and all that it started are killed.
  bool kills = false;
  /// The command is not run if it is already known that it cannot be watched. Processes that outlive it are
  /// watched for one more timeout, and are a problem if they outlast that.
  bool must_attach = false;
  /// A report may go to standard output, so this process keeps it open.
  bool keeps_output = false;
  /// Sent to this process, it asks for the present state.
  int state_signal = SIGUSR1;
  watched::InjectionOptions injection;
};

/// All that is known of a watched command.
struct Watched {
  /// In the order that they started CUDA.
  std::vector<ProcessReport> processes;
  /// Why no process, or not every process, was watched.
  std::vector<std::string> problems;
  /// As waitpid gives it, if the command has ended.
  std::optional<int> status;
  bool was_killed = false;
};

/// Hears of things as they happen. None of these may throw.
struct WatchListeners {
  /// A process has hung, its hang has cleared, or it has ended. `all` already holds that report.
  std::function<void(const ProcessReport& report, bool is_last, const Watched& all)> on_news;
  std::function<void(const Watched& state)> on_state;
  std::function<void(const std::string& message)> on_notice;
  /// If set, gets the calls that led to the first hang, or else the last calls of each process as it ends.
  std::function<void(const watched::Observation& calls, const ProcessReport& report)> on_calls;
};

/// Runs the command under the watchdog until it ends. Throws InputError if it cannot be run. It takes over
/// this process's signals and children for good, so it is the last thing that a program does.
Watched watch_program(const ProgramOptions& options, const WatchListeners& listeners);

}  // namespace streamjam
