#include "host/cli/watch_command.hpp"

#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <iostream>

#include "common/output/write_file.hpp"
#include "common/text/format.hpp"
#include "host/attach/attach.hpp"
#include "host/cli/model_flags.hpp"
#include "host/cli/recorder.hpp"
#include "host/cli/terminal.hpp"
#include "host/report/html_report.hpp"
#include "host/report/job_report.hpp"
#include "host/report/watch_report.hpp"
#include "host/watch/program.hpp"

namespace streamjam {
namespace {

/// Writes the report of `watch`. A text report is written as things happen. A JSON report in a file is
/// replaced at each event, so that the file is a whole document even if streamjam is killed. JSON on standard
/// error is written at the end, and also at a hang that is not killed, since the end may then never come.
class Reporter {
 public:
  Reporter(const WatchCommand& command, const Profile& profile) : command_(command) {
    if (!command.record.empty())
      recorder_.emplace(command.record, profile, std::bind_front(&Reporter::save, this));
  }

  WatchListeners listeners() {
    WatchListeners listeners{.on_news = [this](const auto& report, bool is_last,
                                               const auto& all) { on_news(report, is_last, all); },
                             .on_pause = [this](const auto& bystanders) { tell_news(bystanders); },
                             .on_state = [this](const Watched& state) { on_state(state); },
                             .on_notice = [this](const std::string& message) { on_notice(message); }};
    if (recorder_) listeners.on_calls = std::bind_front(&Recorder::record, &*recorder_);
    return listeners;
  }

  void finish(const Watched& all) {
    if (all.was_killed) add_text("streamjam: killed the program\n");
    if (recorder_) on_notice(recorder_->check_new_hang());
    if (recorder_) on_notice(recorder_->excuse());
    if (command_.format == Format::json) put_json(all);
    if (!command_.html.empty()) save(command_.html, html_report(json_report(all, command_.failing)));
    if (!command_.junit.empty())
      save(command_.junit, junit_report({"streamjam watch", cases_of(all, command_.failing)}));
  }

  [[nodiscard]] bool has_failed_to_write() const { return has_failed_to_write_ || !std::cerr; }

 private:
  static void say(const std::string& words) { std::cerr << coloured_for(STDERR_FILENO, words) << std::flush; }

  [[nodiscard]] bool replaces_report() const {
    return !command_.report.empty() && !is_written_in_place(command_.report);
  }

  bool save(const std::string& path, const std::string& content) {
    try {
      write_file(path, content);
      return true;
    } catch (const InputError& error) {
      if (!std::exchange(has_failed_to_write_, true)) print_refusal({.message = error.what()});
      return false;
    }
  }

  void add_text(const std::string& words) {
    if (command_.format != Format::text || words.empty()) return;
    if (!replaces_report()) text_.clear();
    text_ += words;
    if (command_.report.empty() || !save(command_.report, text_)) say(words);
  }

  void put_json(const Watched& all) {
    const auto document = json_report(all, command_.failing);
    if (command_.report.empty() || !save(command_.report, document)) std::cerr << document << std::flush;
  }

  void on_news(const ProcessReport& report, bool is_last, const Watched& all) {
    const bool stays_hung = !is_last && !report.cleared_after && !command_.options.kills;
    if (command_.format == Format::json && (replaces_report() || stays_hung)) put_json(all);
    // The end may never come.
    if (stays_hung && !command_.html.empty() && !is_written_in_place(command_.html))
      save(command_.html, html_report(json_report(all, command_.failing)));
    // Do not repeat at the end what was already reported when a hang was found or cleared.
    const auto words = finding_in_words(report);
    const bool is_repeat = words == std::exchange(last_told_[report.process], words) && is_last;
    if (!words.empty() && !is_repeat) {
      std::erase_if(untold_, [&](const ProcessReport& older) { return older.process == report.process; });
      untold_.push_back(report);
    }
    if (is_last && (!command_.report.empty() || isatty(STDERR_FILENO) != 0))
      last_words_ += completion_in_words(report);
    if (is_last && !all.was_killed) last_words_ += warnings_in_words(report);
  }

  void tell_news(const std::vector<ProcessReport>& bystanders) {
    for (const ProcessReport& report : bystanders) {
      if (std::ranges::count(untold_, report.process, &ProcessReport::process) == 0)
        untold_.push_back(report);
    }
    add_text(job_in_words(std::exchange(untold_, {})) + std::exchange(last_words_, {}));
    // A program that is to be killed does not wait for the check.
    if (recorder_ && !command_.options.kills) on_notice(recorder_->check_new_hang());
  }

  void on_state(const Watched& state) {
    if (command_.format == Format::json) put_json(state);
    if (state.processes.empty()) add_text("streamjam: no process is being watched now\n");
    add_text(job_in_words(state.processes));
  }

  /// These reach the user even when the report goes to a file.
  void on_notice(const std::string& message) {
    if (message.empty()) return;
    const auto line = text("streamjam: {}\n", printable(message));
    add_text(line);
    if (!command_.report.empty()) say(line);
  }

  const WatchCommand& command_;
  std::string text_;
  std::map<int, std::string> last_told_;
  /// The news since the last pause.
  std::vector<ProcessReport> untold_;
  std::string last_words_;
  std::optional<Recorder> recorder_;
  bool has_failed_to_write_ = false;
};

void prepare_watch_files(const WatchCommand& command, const std::vector<std::string>& program) {
  CommandFiles files{.reports = {command.report, command.junit, command.html}, .saved = {command.record}};
  files.add_program(program);
  files.inputs.insert(files.inputs.end(), {command.profile, command.kernels, command.options.injection.cupti,
                                           command.options.debugger});
  files.inputs.insert(files.inputs.end(), command.suppressions.begin(), command.suppressions.end());
  files.prepare();
}

void refuse_flags_that_need_a_command(const WatchCommand& command, const std::vector<std::string>& program) {
  const ProgramOptions& options = command.options;
  const std::map<std::string_view, bool> given{{"a command", !program.empty()},
                                               {"--kill", options.kills},
                                               {"--deadline", options.deadline.has_value()},
                                               {"--fail-on", !command.failing.empty()},
                                               {"--record", !command.record.empty()},
                                               {"--suppressions", !command.suppressions.empty()},
                                               {"--keep-dump", options.keeps_dump},
                                               {"--engine model", command.engine == Engine::model},
                                               {"--cupti", !options.injection.cupti.empty()},
                                               {"--no-mutexes", !options.injection.follows_mutexes}};
  for (const auto& [name, is_given] : given) {
    if (is_given)
      throw InputError(text("--pid only looks at a running process, so it cannot be used with {}", name));
  }
}

int explain(pid_t process, const WatchCommand& command, ProgramOptions options) {
  if (!command.has_timeout) options.timeout = std::chrono::seconds(1);
  const Watched all = explain_process(process, options);
  Reporter reporter(command, options.profile);
  const WatchListeners listeners = reporter.listeners();
  for (const auto& problem : all.problems) listeners.on_notice(problem);
  for (const ProcessReport& report : all.processes) listeners.on_news(report, true, all);
  listeners.on_pause({});
  reporter.finish(all);
  if (all.processes.empty() || !all.processes.front().problem.empty()) return exit_status::cannot_run_here;
  if (is_hang(all.processes.front().finding.verdict)) return command.error_status;
  return reporter.has_failed_to_write() ? exit_status::bad_input : exit_status::as_expected;
}

}  // namespace

void empty_reports(const WatchCommand& command, const std::vector<std::string>& program) {
  prepare_watch_files(command, program);
}

int watch_command(const WatchCommand& command, const std::vector<std::string>& program) {
  ProgramOptions options = command.options;
  options.command = program;
  prepare_watch_files(command, program);
  if (command.process) refuse_flags_that_need_a_command(command, program);
  if (program.empty() && !command.process)
    throw InputError("a command is required, as in 'streamjam watch -- ./app', or else --pid");
  options.profile = load_profile(command.profile);
  options.model = model_for(command.engine, options.profile, command.kernels);
  if (command.process) return explain(*command.process, command, std::move(options));
  for (const auto& path : command.suppressions) options.suppressions.load(path);
  options.must_attach = options.kills || options.deadline || !command.failing.empty() || options.model;
  const std::vector outputs{command.report, command.record, command.junit, command.html};
  options.keeps_output = std::ranges::any_of(outputs, is_written_in_place);
  if (!command.record.empty()) Recorder::prepare(options);

  Reporter reporter(command, options.profile);
  const Watched all = watch_program(options, reporter.listeners());
  reporter.finish(all);
  if (std::ranges::any_of(all.processes, has_left_the_model)) return exit_status::inconclusive;
  if (all.was_killed) return command.error_status;
  const bool has_failed_itself = all.status.value_or(0) != 0;
  if (options.must_attach && !all.problems.empty() && !WIFSIGNALED(all.status.value_or(0)))
    return exit_status::cannot_run_here;
  if (has_failed_itself) return watched::pass_on_end(all.status.value_or(0));
  if (reporter.has_failed_to_write()) return exit_status::bad_input;
  const auto fails = [&](const ProcessReport& report) { return has_any(report, command.failing); };
  return std::ranges::any_of(all.processes, fails) ? command.error_status : exit_status::as_expected;
}

}  // namespace streamjam
