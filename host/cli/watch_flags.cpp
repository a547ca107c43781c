#include "host/cli/watch_flags.hpp"

#include <limits>
#include <sstream>

#include "common/text/format.hpp"
#include "host/cli/model_flags.hpp"

namespace streamjam {
namespace {

void add_warnings(const Node& node, std::vector<WarningKind>& kinds) {
  std::istringstream list(node.scalar + ",");
  for (std::string name; std::getline(list >> std::ws, name, ',');) {
    if (name != "all" && !from_name<WarningKind>(name))
      node.refuse(unknown("warning", name, words_of(enum_names<WarningKind>)));
    for (const WarningKind kind : enum_values<WarningKind>) {
      if (name == "all" || name == name_of(kind)) kinds.push_back(kind);
    }
  }
}

int signal_named(const Node& node) {
  const std::string name = node.scalar.substr(node.scalar.starts_with("SIG") ? 3 : 0);
  if (name != "USR1" && name != "USR2") node.refuse(text("'{}' is not USR1 or USR2", node.scalar));
  return name == "USR1" ? SIGUSR1 : SIGUSR2;
}

}  // namespace

void add_watch_flags(CLI::App& app, WatchCommand& command) {
  ProgramOptions& options = command.options;
  add_flag_value(app, "COMMAND", "", "After --: the program and its arguments", [](const Node& node) {
    throw InputError(
        text("put -- before the command, as in 'streamjam watch -- {}'", shell_word(node.scalar)));
  });
  add_flag_value(app, "--timeout", "TIME",
                 "Report a stall once a CUDA call has been blocked, or all threads have waited, this long "
                 "(default: 10s, or 1s with --pid)",
                 [&](const Node& node) {
                   options.timeout = positive_time(node);
                   command.has_timeout = true;
                 });
  add_flag_value(
      app, "--pid", "PID", "Explain this running process, in place of a command, and leave it running",
      [&](const Node& node) {
        command.process = static_cast<pid_t>(Values().integer(node, 1, std::numeric_limits<pid_t>::max()));
      });
  add_flag_value(app, "--deadline", "TIME",
                 "After this long, print every thread's wait and stack, and kill the program",
                 [&](const Node& node) { options.deadline = positive_time(node); });
  app.add_flag("--kill", options.kills,
               "Kill the program when it hangs. A healthy kernel that takes longer than --timeout also "
               "counts as a hang");
  add_flag_value(app, "--fail-on", "WARNING",
                 "Fail if the program gets one of these warnings, or any with 'all': " +
                     join(enum_names<WarningKind>, ", "),
                 [&](const Node& node) { add_warnings(node, command.failing); });
  add_flag_value(
      app, "--error-exitcode", "N",
      "The exit status when --kill, --deadline or --fail-on fails the program (default: 1)",
      [&](const Node& node) { command.error_status = static_cast<int>(Values().integer(node, 0, 255)); });
  add_flag_value(app, "--suppressions", "FILE", "Leave out the hangs and warnings that this file lists",
                 [&](const Node& node) { command.suppressions.push_back(node.scalar); });
  app.add_option("--report", command.report, "Write the report here, and not to standard error")
      ->type_name("FILE");
  add_format(app, command.format);
  app.add_option("--record", command.record,
                 "Save the program's last CUDA calls, locks and waits as a scenario")
      ->type_name("FILE");
  app.add_option("--junit", command.junit, "Also write a JUnit report, for CI")->type_name("FILE");
  app.add_option("--html", command.html,
                 "Also write a self-contained web page, with the waits, stacks and last calls")
      ->type_name("FILE");
  app.add_option("--debugger", options.debugger,
                 "The cuda-gdb that names the running kernel at a stall (default: the one on PATH)")
      ->type_name("FILE|none");
  app.add_flag("--keep-dump", options.keeps_dump,
               "Keep the GPU core dump that --kill takes where there is no cuda-gdb");
  add_flag_value(app, "--signal", "USR1|USR2",
                 "The signal that makes streamjam report the program's current state (default: USR1)",
                 [&](const Node& node) { options.state_signal = signal_named(node); });
  app.add_flag_callback(
      "--no-mutexes", [&] { options.injection.follows_mutexes = false; },
      "Do not use LD_PRELOAD. CUPTI then reports the CUDA calls, and no wait on the host is seen");
  app.add_option("--cupti", options.injection.cupti,
                 "See CUDA calls through this CUPTI library, and not through hooks")
      ->type_name("FILE");
  add_flag_value(
      app, "--engine", "cuda|model",
      "With 'model', the program runs on the model of the driver, and needs no GPU (default: cuda)",
      [&](const Node& node) { command.engine = Values().choice<Engine>(node); });
  app.add_option("--kernels", command.kernels, std::string(kernels_flag_help))->type_name("FILE");
  app.add_option("--profile", command.profile, text("{} (default: h100)", profile_flag_help))
      ->type_name("NAME|FILE");
  add_examples(
      app,
      {"streamjam watch -- ./app --its-own-flag",
       "streamjam watch --kill --timeout 60s --fail-on failed-launch -- ctest", "streamjam watch --pid 4242",
       "streamjam watch --record hang.yaml -- python3 train.py"},
      "the program's own; 1 killed or a warning failed, 2 bad usage, 3 could not watch it all with --kill, "
      "--deadline or --fail-on.");
}

}  // namespace streamjam
