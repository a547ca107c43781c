// `bench -- COMMAND`.

#include <algorithm>

#include "common/text/format.hpp"
#include "host/cli/commands.hpp"
#include "host/cli/terminal.hpp"
#include "host/report/bench_json.hpp"
#include "host/report/program_bench_report.hpp"

namespace streamjam {
namespace {

/// An interpreter goes by the name of its script.
std::string name_of_program(const std::vector<std::string>& command) {
  const auto script =
      std::ranges::find_if(command, [](const std::string& word) { return word.ends_with(".py"); });
  return std::string(file_name(script != command.end() ? *script : command.front()));
}

bool has_gpu_device() {
  std::error_code error;
  // These are the devices of Linux, WSL and Tegra.
  return std::ranges::any_of(std::array{"/dev/nvidiactl", "/dev/dxg", "/dev/nvgpu"},
                             [&](const char* path) { return std::filesystem::exists(path, error); });
}

ProgramOptions options_for_runs(const BenchCommand& command) {
  const RunOptions& given = command.run.options;
  if (given.pool.pin || given.device != 0 || command.has_row_time)
    throw InputError(
        "--pin, --device and --row-time are for scenarios; a program chooses its own CPUs and GPU, and gets "
        "--repeats");
  ProgramOptions options{
      .command = command.program,
      .profile = load_profile(given.profile.empty() ? std::string(default_profile) : given.profile)};
  if (given.watchdog.timeout) options.timeout = *given.watchdog.timeout;
  return options;
}

/// Why the machine is at fault for a run that gave no figures, if it is.
std::optional<CannotRunHere> obstacle_to(const ProgramRun& run) {
  if (run.rules || run.has_hung()) return {};
  if (!has_gpu_device()) return CannotRunHere::for_want_of_a_gpu("this machine has no NVIDIA device");
  return run.watched.problems.empty() ? std::nullopt
                                      : std::optional(CannotRunHere(run.watched.problems.front()));
}

}  // namespace

int bench_program_command(const BenchCommand& command) {
  empty_reports(command);
  if (!command.file.empty()) throw InputError("bench takes a scenario or a program, but not both");
  const std::string program = name_of_program(command.program);
  ProgramBenchOptions options{.axes = command.sweep.axes,
                              .needs_timelines = command.run.files.need_timelines()};
  options.repeats = command.repeats.value_or(options.repeats);
  const auto earlier =
      command.compare.empty() ? std::vector<EarlierRow>() : read_earlier_rows(command.compare);
  ProgramRunner runner(options_for_runs(command), command.duration);
  BenchedProgram benched =
      bench_program(options, std::bind_front(&ProgramRunner::run, &runner), show_progress);
  show_progress("");

  if (!command.compare.empty()) compare_rows(benched.rows, program, earlier);
  put_bench_report(command, command.run.format == Format::json
                                ? json_report(benched, program, Timelines::left_out)
                                : text_report(benched, program));
  TestSuite suite{"streamjam bench", cases_of(benched, program)};
  const auto obstacle = benched.failed_run ? obstacle_to(*benched.failed_run) : std::nullopt;
  if (obstacle) suite.cases = {case_not_run(program, "", *obstacle)};
  const auto is_compared = [](const ProgramRow& row) { return row.comparison && row.comparison->ratio; };
  const bool compares_nothing = !command.compare.empty() && !benched.failed_run &&
                                benched.interruption == 0 && std::ranges::none_of(benched.rows, is_compared);
  const auto complaint = text("nothing was compared: '{}' has none of these rows", command.compare);
  if (compares_nothing) suite.cases.push_back(refused_case({.message = complaint}));
  command.run.files.write(benched, program, suite);

  if (benched.interruption != 0) return exit_status::interrupted + benched.interruption;
  if (obstacle) throw CannotRunHere(*obstacle);
  if (compares_nothing) throw InputError(complaint);
  return suite.count(TestCase::Status::failed) > 0 ? exit_status::unexpected : exit_status::as_expected;
}

}  // namespace streamjam
