#include <algorithm>

#include "common/text/format.hpp"
#include "host/cli/commands.hpp"
#include "host/cli/terminal.hpp"
#include "host/report/bench_json.hpp"
#include "host/report/bench_report.hpp"

namespace streamjam {
namespace {

Swept sweep_on_gpu(const SweepOptions& options) {
  try {
    return sweep(options, interruptible_launcher(), show_progress);
  } catch (const CannotRunHere& error) {
    if (caught_signal() != 0) throw Interrupted();
    throw CannotRunHere(
        text("{}. Timing comes only from a GPU, but the model can predict overlap: try 'streamjam run "
             "eight-or-32-streams --engine model'",
             error.what()));
  }
}

}  // namespace

int bench_mappings(const BenchCommand& command) {
  log::configure(command.run.options.log);
  SweepOptions options = command.sweep;
  options.run = command.run.options;
  options.run.engine = Engine::cuda;
  options.run.measures_free_memory = true;
  if (!command.file.empty()) options.file = load_scenario(command.file);
  const auto earlier =
      command.compare.empty() ? std::vector<EarlierRow>() : read_earlier_rows(command.compare);
  command.run.files.check({command.file, command.compare});

  catch_interrupts();
  Swept swept = sweep_on_gpu(options);
  show_progress("");
  if (!command.compare.empty()) compare_rows(swept.rows, earlier);
  print(command.run.format == Format::json ? json_report(swept) : text_report(swept));
  command.run.files.write(swept);
  if (swept.was_interrupted) return exit_status::interrupted + caught_signal();
  if (!command.compare.empty() && std::ranges::none_of(swept.rows, [](const Row& row) {
        return row.comparison && row.comparison->ratio;
      }))
    throw InputError(text("nothing was compared: '{}' has none of these rows", command.compare));
  const bool has_failed = std::ranges::any_of(swept.rows, [](const Row& row) {
    return (row.skipped.empty() && !row.result.passed()) ||
           (row.comparison && row.comparison->change == Row::Change::slower);
  });
  return has_failed ? exit_status::unexpected : exit_status::as_expected;
}

}  // namespace streamjam
