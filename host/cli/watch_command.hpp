#pragma once

#include "host/cli/commands.hpp"
#include "host/watch/watch.hpp"

namespace streamjam {

struct WatchCommand {
  ProgramOptions options;
  std::string profile{default_profile};
  Format format = Format::text;
  std::vector<WarningKind> failing;
  int error_status = exit_status::unexpected;
  /// The process to explain, in place of a command.
  std::optional<pid_t> process;
  bool has_timeout = false;
  Engine engine = Engine::cuda;
  // Paths. Each is empty if its flag was not given.
  std::string report;
  std::string kernels;
  std::string record;
  std::string junit;
  std::string html;
  std::vector<std::string> suppressions;
};

/// Returns an exit status or throws InputError. If a signal ends the program, it ends this process too.
int watch_command(const WatchCommand& command, const std::vector<std::string>& program);
/// For a command line that was refused: empties the reports that it names, as the command would have.
void empty_reports(const WatchCommand& command, const std::vector<std::string>& program);

}  // namespace streamjam
