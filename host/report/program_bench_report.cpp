#include "host/report/program_bench_report.hpp"

#include <algorithm>
#include <sstream>

#include "common/text/format.hpp"
#include "common/text/units.hpp"
#include "host/analysis/blame/late_timeline.hpp"
#include "host/bench/program_advice.hpp"
#include "host/report/job_report.hpp"
#include "host/report/table.hpp"

namespace streamjam {
namespace {

std::string time_from_seconds(double seconds) {
  return show_time(Duration(static_cast<Duration::rep>(seconds * 1e9)));
}

std::string headline_of(const BenchedProgram& benched, const std::string& program) {
  const auto& blame = benched.rows.front().blame;
  const std::string where = text("in {}{}", program, benched.gpu.empty() ? "" : text(" ({})", benched.gpu));
  if (!blame) return text("streamjam: the kernels were not traced, {}", where);
  if (blame->is_slight() || blame->totals.empty())
    return text("streamjam: {} kernels lost under 5% of their time, {}", blame->kernels, where);
  return text("streamjam: {}: {} of {} kernels started late, {}", name_of(blame->totals.front().delay),
              blame->late_kernels, blame->kernels, where);
}

std::string lines_in_words(const blame::Blame& blame) {
  constexpr Index most_lines = 8;
  if (blame.lines.empty()) return {};
  Table table{{"LOST", "SHARE", "CAUSE", "LINE", "WHICH"}};
  for (const auto& line : blame.lines) {
    if (table.size() > most_lines || (table.size() > 1 && line.lost < blame.lost / 100)) break;
    table.push_back(
        {show_time(Duration(line.lost)),
         text("{:.0f}%", 100.0 * static_cast<double>(line.lost) / static_cast<double>(blame.lost)),
         std::string(name_of(line.delay)), place_of(line.site),
         std::string(blame::row_of(line.delay).reason)});
  }
  return draw(table, 2) + text(
                              "\n  LOST is summed over all streams, and {:.1f}% of it has a cause. On "
                              "average {:.1f} kernels ran at once.\n\n",
                              100 * blame.explained_share(), blame.mean_concurrency);
}

std::vector<std::string> cells_of(const ProgramRow& row, bool compares) {
  std::vector<std::string> cells{
      row.variation.title(), time_from_seconds(row.seconds), show_rate(row.kernels_per_second.value),
      text("{:.1f}%", 100 * row.kernels_per_second.noise), time_from_seconds(row.whole_seconds)};
  const auto in_cell = [](const std::optional<Row::Comparison>& comparison) {
    if (!comparison) return std::string("-");
    return text("{}{}", name_of(comparison->change),
                comparison->ratio ? text(" ({:.2f})", *comparison->ratio) : "");
  };
  cells.push_back(in_cell(row.gain));
  if (compares) cells.push_back(in_cell(row.comparison));
  return cells;
}

std::string rows_in_words(std::span<const ProgramRow> rows) {
  const bool compares =
      std::ranges::any_of(rows, [](const ProgramRow& row) { return row.comparison.has_value(); });
  Table figures{{"MAPPING", "TIME", "KERNELS/S", "NOISE", "WHOLE RUN", "GAIN"}};
  if (compares) figures.front().emplace_back("CHANGE");
  Table remarks;
  for (const ProgramRow& row : rows) {
    const std::string title = row.variation.title();
    if (row.has_figures()) figures.push_back(cells_of(row, compares));
    if (!row.skipped.empty()) remarks.push_back({title, "skipped: " + row.skipped});
    if (!row.changed.empty()) remarks.push_back({title, "changed the result: " + row.changed});
    if (!row.reliances.empty())
      remarks.push_back({title, "warning: " + reliance_in_words(row.reliances.front())});
  }
  return (figures.size() > 1 ? draw(figures, 2) + "\n" : "") +
         (remarks.empty() ? "" : draw(remarks, 2) + "\n");
}

std::string failure_in_words(const ProgramRun& run, const std::string& program) {
  std::vector<ProcessReport> reports = run.watched.processes;
  std::erase_if(reports,
                [](const ProcessReport& report) { return report.finding.verdict == Verdict::completes; });
  std::string words =
      job_in_words(reports) +
      printable(text("streamjam: {} {}, so there are no figures", program, why_no_figures(run))) + "\n";
  for (const std::string& gap : run.gaps) words += text("  note: {}\n", printable(gap));
  if (!run.errors.empty()) words += "\n  Its standard error ended with:\n";
  std::istringstream errors(run.errors);
  for (std::string line; std::getline(errors, line);) words += text("    {}\n", printable(line));
  return words;
}

}  // namespace

std::string why_no_figures(const ProgramRun& run) {
  if (run.rules) return run.failure().empty() ? "launched no kernel" : run.failure();
  return run.failure().empty() ? "did not start CUDA"
                               : run.failure() + (run.has_hung() ? "" : " before it started CUDA");
}

std::string text_report(const BenchedProgram& benched, const std::string& program) {
  if (benched.failed_run) return failure_in_words(*benched.failed_run, program);
  if (benched.rows.empty()) return "interrupted before the first row\n";
  const auto& blame = benched.rows.front().blame;
  std::string report = printable(headline_of(benched, program)) + "\n\n" +
                       (blame && !blame->is_slight() ? lines_in_words(*blame) : "") +
                       rows_in_words(benched.rows);
  if (benched.start_up > 0)
    report +=
        text("  note: TIME leaves out start-up, which is taken to end with launch {}\n", benched.start_up);
  for (const std::string& note : benched.notes) report += text("  note: {}\n", printable(note));
  if (benched.start_up > 0 || !benched.notes.empty()) report += "\n";
  for (const std::string& sentence : advice_for(benched)) report += printable(sentence) + "\n";
  return report + (benched.interruption != 0
                       ? "interrupted: these figures come from the runs that were finished\n"
                       : "");
}

std::vector<TestCase> cases_of(const BenchedProgram& benched, const std::string& program) {
  using enum TestCase::Status;
  if (const auto& run = benched.failed_run)
    return {{.name = program,
             .status = failed,
             .type = run->has_hung() ? "hang" : "error",
             .message = why_no_figures(*run),
             .report = text_report(benched, program)}};
  std::vector<TestCase> cases;
  for (const ProgramRow& row : benched.rows) {
    TestCase& test = cases.emplace_back(
        TestCase{.name = row.variation.title(), .file = program, .report = rows_in_words({&row, 1})});
    if (!row.has_figures()) {
      test.status = skipped;
      test.message = row.skipped.empty() ? "changed the result: " + row.changed : row.skipped;
    } else if (row.comparison && row.comparison->change == Row::Change::slower) {
      test.status = failed;
      test.type = name_of(Row::Change::slower);
      test.message = text("{:.2f} of the earlier rate", row.comparison->ratio.value_or(0));
    }
  }
  return cases;
}

}  // namespace streamjam
