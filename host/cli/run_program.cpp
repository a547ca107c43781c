#include "host/cli/run_program.hpp"

#include <unistd.h>

#include <iostream>

#include "common/output/write_file.hpp"
#include "common/text/format.hpp"
#include "host/cli/model_flags.hpp"
#include "host/cli/terminal.hpp"
#include "host/report/html_report.hpp"
#include "host/report/provoked_report.hpp"
#include "host/watch/on_model.hpp"

namespace streamjam {
namespace {

using namespace std::chrono_literals;

void refuse_flags_for_scenarios(const RunCommand& command) {
  const std::map<std::string_view, bool> given{
      {"a scenario", !command.references.empty()}, {"--set", !command.options.params.empty()},
      {"--shard", command.shard.total > 1},        {"--device", command.options.device != 0},
      {"--pin", command.options.pool.pin},         {"--trace", !command.files.trace.empty()},
      {"--csv", !command.files.csv.empty()}};
  for (const auto& [name, is_given] : given) {
    if (is_given) throw InputError(text("{} cannot be used with a program", name));
  }
}

/// A terminal gets one line that is kept up to date. A log gets a line now and then.
auto progress_teller(const RunCommand& command, std::uint64_t tries) {
  const bool tells_all = command.options.log.verbosity > 0;
  return [tries, tells_all, told = Clock::now()](std::uint64_t number, const steer::Aim& aim) mutable {
    const std::string line = progress_in_words(number, tries, aim);
    log::info(line);
    for (const steer::Hold& hold : aim.holds) log::info("  " + printable(in_words(hold)));
    if (tells_all) return;
    show_progress(line);
    if (isatty(STDERR_FILENO) != 0 || Clock::now() < told + 10s) return;
    told = Clock::now();
    std::cerr << text("streamjam: {}\n", line);
  };
}

steer::ProvokeOptions options_of(const RunCommand& command) {
  const RunOptions& given = command.options;
  steer::ProvokeOptions options{.verifies_fixes = given.verify_fixes,
                                .expected = given.expect.value_or(Verdict::completes)};
  if (!command.replay.empty()) options.replay = steer::SavedHolds::load(command.replay);
  constexpr std::uint64_t tries_of_a_replay = 6;
  if (options.replay) options.tries = tries_of_a_replay;
  if (command.has_tries) options.tries = given.tries;
  if (command.has_jitter) options.jitter = given.pool.jitter;
  options.each = {.has_timeout = given.watchdog.timeout.has_value(),
                  .seed = given.pool.seed,
                  .on_try = progress_teller(command, options.tries + (options.replay ? 1 : 0))};
  ProgramOptions& program = options.each.program;
  program.command = command.program;
  program.profile = load_profile(given.profile.empty() ? std::string(default_profile) : given.profile);
  program.model = model_for(given.engine, program.profile, command.kernels);
  program.timeout = given.watchdog.timeout.value_or(program.timeout);
  program.deadline = given.watchdog.deadline;
  for (const auto& path : command.suppressions) program.suppressions.load(path);
  Environment variables = given.variables;
  inherit_variables(variables);
  if (options.replay)
    variables.insert(options.replay->environment.begin(), options.replay->environment.end());
  program.variables.insert(variables.begin(), variables.end());
  return options;
}

/// `flags` come first. The rest are those of this command that change what the program does.
std::string command_line(const RunCommand& command, std::vector<std::string> flags) {
  const RunOptions& given = command.options;
  if (given.engine) flags.push_back(text("--engine {}", name_of(*given.engine)));
  if (!given.profile.empty()) flags.push_back("--profile " + shell_word(given.profile));
  if (!command.kernels.empty()) flags.push_back("--kernels " + shell_word(command.kernels));
  if (given.watchdog.timeout) flags.push_back(text("--timeout {}ms", *given.watchdog.timeout / 1ms));
  if (given.watchdog.deadline) flags.push_back(text("--deadline {}ms", *given.watchdog.deadline / 1ms));
  for (const auto& [name, value] : given.variables) flags.push_back(text("--env {}={}", name, value));
  for (const auto& path : command.suppressions) flags.push_back("--suppressions " + shell_word(path));
  flags.emplace_back("--");
  std::ranges::transform(command.program, std::back_inserter(flags), shell_word);
  return "streamjam run " + join(flags, " ");
}

std::string command_to_repeat(const RunCommand& command) {
  std::vector<std::string> flags{text("--seed {}", command.options.pool.seed)};
  if (command.has_tries) flags.push_back(text("--tries {}", command.options.tries));
  if (command.has_jitter) flags.push_back(text("--jitter {}us", command.options.pool.jitter / 1us));
  if (!command.replay.empty()) flags.push_back("--replay " + shell_word(command.replay));
  return command_line(command, flags);
}

int status_of(const steer::Provoked& result) {
  if (result.interruption != 0) return exit_status::interrupted + result.interruption;
  if (result.passed()) return exit_status::as_expected;
  if (result.verdict != Verdict::inconclusive) return exit_status::unexpected;
  return result.culprits.witness.watched.problems.empty() ? exit_status::inconclusive
                                                          : exit_status::cannot_run_here;
}

/// Writes every report that it can, and returns whether that was all of them.
bool write_reports(const RunCommand& command, const steer::Provoked& result) {
  bool is_written = true;
  const auto save = [&](const std::string& path, const std::function<std::string()>& content) {
    const auto refusal = refusal_of([&] {
      if (!path.empty()) write_file(path, content());
    });
    if (refusal) print_refusal(*refusal);
    is_written = is_written && !refusal;
    return !path.empty() && !refusal;
  };
  ProvokedCommands commands{.again = command_to_repeat(command)};
  const bool has_replay = is_hang(result.verdict) || !result.culprits.holds.empty();
  if (has_replay && save(command.save_replay, [&] { return result.saved().document(); }))
    commands.replay = command_line(command, {"--replay " + shell_word(command.save_replay)});
  if (!has_replay && !command.save_replay.empty())
    std::cerr << text("streamjam: no hang was found, so '{}' was not written.\n",
                      printable(command.save_replay));
  const bool is_json = command.format == Format::json;
  const auto report = [&] { return is_json ? json_report(result, commands) : text_report(result, commands); };
  if (!save(command.report, report)) print(is_json ? report() : coloured_for(STDOUT_FILENO, report()));
  save(command.files.html, [&] { return html_report(json_report(result, commands)); });
  save(command.files.junit, [&] { return junit_report({"streamjam run", {case_of(result, commands)}}); });
  return is_written;
}

int skip(const RunCommand& command, const CannotRunHere& reason) {
  const Refusal refusal{.message = reason.what()};
  print_refusal(refusal);
  const std::string name(file_name(command.program.front()));
  command.files.write({}, {refusal}, {"streamjam run", {case_not_run(name, "", reason)}});
  return exit_status::cannot_run_here;
}

}  // namespace

void prepare_program_files(const RunCommand& command) {
  CommandFiles files = files_of(command);
  files.reports.push_back(command.report);
  files.inputs.insert(files.inputs.end(), command.suppressions.begin(), command.suppressions.end());
  files.inputs.push_back(command.kernels);
  files.add_program(command.program);
  files.prepare();
}

int provoke_program(const RunCommand& command) {
  prepare_program_files(command);
  if (command.options.explore)
    throw InputError("'check' covers every schedule of a scenario, which it cannot do for a program; " +
                     text("try 'streamjam run --engine model -- {}'", shell_word(command.program.front())));
  refuse_flags_for_scenarios(command);
  log::configure(command.options.log);
  const steer::ProvokeOptions options = options_of(command);
  if (const auto refusal = watched::refusal_of_model(options.each.program); !refusal.empty())
    return skip(command, CannotRunHere(refusal));
  if (command.options.engine == Engine::cuda) {
    const GpuReport gpu = find_gpu_in_child({}, 0);
    if (gpu.status == GpuReport::Status::absent)
      return skip(command, CannotRunHere::for_want_of_a_gpu(gpu.words.data()));
    if (gpu.status != GpuReport::Status::found) return skip(command, CannotRunHere(gpu.words.data()));
  }
  const steer::Provoked result = steer::provoke(options);
  show_progress("");
  const bool is_written = write_reports(command, result);
  return is_written || result.interruption != 0 ? status_of(result) : exit_status::bad_input;
}

}  // namespace streamjam
