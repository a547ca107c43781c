#include <unistd.h>

#include <algorithm>

#include "common/output/write_file.hpp"
#include "common/text/format.hpp"
#include "host/cli/commands.hpp"
#include "host/cli/terminal.hpp"
#include "host/report/bench_json.hpp"
#include "host/report/bench_report.hpp"

namespace streamjam {
namespace {

constexpr std::string_view suite_name = "streamjam bench";

void prepare_bench_files(const BenchCommand& command, const std::optional<Scenario>& loaded) {
  CommandFiles files = files_of(command.run);
  files.inputs.push_back(command.compare);
  files.reports.push_back(command.report);
  if (!command.program.empty()) files.add_program(command.program);
  files.add_scenario(command.file, loaded);
  files.prepare();
}

void report_no_rows(const BenchCommand& command, const Refusal& reason, const TestCase& test) {
  command.run.files.write({}, {reason}, {std::string(suite_name), {test}});
}

Swept sweep_on_gpu(const BenchCommand& command, SweepOptions options) {
  options.run = command.run.options;
  options.run.engine = Engine::cuda;
  options.run.measures_free_memory = true;
  try {
    log::configure(options.run.log);
    catch_interrupts();
    return sweep(options, interruptible_launcher(), show_progress);
  } catch (const CannotRunHere& error) {
    if (caught_signal() != 0) throw Interrupted();
    report_no_rows(command, {.file = command.file, .message = error.what()},
                   case_not_run("bench", command.file, error));
    throw CannotRunHere(
        text("{}. Timing comes only from a GPU, but the model can predict overlap: try 'streamjam run "
             "eight-or-32-streams --engine model'",
             error.what()));
  }
}

}  // namespace

void empty_reports(const BenchCommand& command) {
  prepare_bench_files(command, std::nullopt);
}

void put_bench_report(const BenchCommand& command, const std::string& report) {
  if (!command.report.empty()) {
    write_file(command.report, report);
  } else {
    print(command.run.format == Format::json ? report : coloured_for(STDOUT_FILENO, report));
  }
}

int bench_mappings(const BenchCommand& command) {
  if (!command.program.empty()) return bench_program_command(command);
  SweepOptions options = command.sweep;
  std::vector<EarlierRow> earlier;
  auto refusal = refusal_of([&] {
    if (command.repeats || command.duration)
      throw InputError("--repeats and --duration are for a program, as in 'streamjam bench -- ./app'");
    if (!command.file.empty()) options.file = load_scenario(command.file);
    if (!command.compare.empty()) earlier = read_earlier_rows(command.compare);
  });
  prepare_bench_files(command, options.file);

  Swept swept;
  if (!refusal) refusal = refusal_of([&] { swept = sweep_on_gpu(command, options); });
  if (refusal) {
    print_refusal(*refusal);
    report_no_rows(command, *refusal, refused_case(*refusal));
    return exit_status::bad_input;
  }
  show_progress("");
  if (!command.compare.empty()) compare_rows(swept.rows, earlier);
  put_bench_report(command, command.run.format == Format::json ? json_report(swept) : text_report(swept));
  TestSuite suite{std::string(suite_name), cases_of(swept)};
  const bool compares_nothing = !swept.was_interrupted && !command.compare.empty() &&
                                std::ranges::none_of(swept.rows, [](const Row& row) {
                                  return row.comparison && row.comparison->ratio;
                                });
  const auto complaint = text("nothing was compared: '{}' has none of these rows", command.compare);
  if (compares_nothing) suite.cases.push_back(refused_case({.message = complaint}));
  command.run.files.write(swept, suite);
  if (swept.was_interrupted) return exit_status::interrupted + caught_signal();
  if (compares_nothing) throw InputError(complaint);
  return suite.count(TestCase::Status::failed) > 0 ? exit_status::unexpected : exit_status::as_expected;
}

}  // namespace streamjam
