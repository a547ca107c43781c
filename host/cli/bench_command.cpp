#include <unistd.h>

#include <algorithm>

#include "common/text/format.hpp"
#include "host/cli/commands.hpp"
#include "host/cli/terminal.hpp"
#include "host/report/bench_json.hpp"
#include "host/report/bench_report.hpp"

namespace streamjam {
namespace {

constexpr std::string_view suite_name = "streamjam bench";

Swept sweep_on_gpu(const BenchCommand& command) {
  const auto report_instead = [&](TestCase only) {
    command.run.files.write(Swept(), {std::string(suite_name), {std::move(only)}});
  };
  try {
    SweepOptions options = command.sweep;
    options.run = command.run.options;
    options.run.engine = Engine::cuda;
    options.run.measures_free_memory = true;
    if (!command.file.empty()) options.file = load_scenario(command.file);
    catch_interrupts();
    return sweep(options, interruptible_launcher(), show_progress);
  } catch (const InputError& error) {
    report_instead(refused_case({error.file, error.position, error.what()}));
    throw;
  } catch (const CannotRunHere& error) {
    if (caught_signal() != 0) throw Interrupted();
    report_instead(case_not_run("bench", command.file, error));
    throw CannotRunHere(
        text("{}. Timing comes only from a GPU, but the model can predict overlap: try 'streamjam run "
             "eight-or-32-streams --engine model'",
             error.what()));
  }
}

}  // namespace

int bench_mappings(const BenchCommand& command) {
  log::configure(command.run.options.log);
  const auto earlier =
      command.compare.empty() ? std::vector<EarlierRow>() : read_earlier_rows(command.compare);
  command.run.files.check({command.file, command.compare, command.run.options.profile});

  Swept swept = sweep_on_gpu(command);
  show_progress("");
  if (!command.compare.empty()) compare_rows(swept.rows, earlier);
  print(command.run.format == Format::json ? json_report(swept)
                                           : coloured_for(STDOUT_FILENO, text_report(swept)));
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
