#pragma once

#include <csignal>
#include <optional>
#include <string>
#include <vector>

#include "common/driver/profile.hpp"
#include "host/analysis/program/suppressions.hpp"
#include "host/watch/injection.hpp"

namespace streamjam {

struct ProgramOptions {
  std::vector<std::string> command;
  Profile profile;
  Duration timeout = std::chrono::seconds(10);
  /// After this long, every process is reported and killed, whatever it is doing.
  std::optional<Duration> deadline;
  /// At the first hang, the command and all that it started are killed.
  bool kills = false;
  /// The command is not run if it is already known that it cannot be watched. Processes that outlive it are
  /// watched for one more timeout, and are a problem if they outlast that.
  bool must_attach = false;
  /// A report may go to standard output, so this process keeps it open.
  bool keeps_output = false;
  /// Sent to this process, it asks for the present state.
  int state_signal = SIGUSR1;
  /// As Debugger::find takes it.
  std::string debugger;
  bool keeps_dump = false;
  Suppressions suppressions;
  watched::InjectionOptions injection;
};

}  // namespace streamjam
