#include "host/cli/report_files.hpp"

#include "common/output/write_file.hpp"
#include "common/text/format.hpp"
#include "host/report/bench_json.hpp"
#include "host/report/bench_report.hpp"
#include "host/report/csv_report.hpp"
#include "host/report/html_report.hpp"
#include "host/report/program_bench_report.hpp"
#include "host/report/trace_report.hpp"

namespace streamjam {
namespace {

using TitledTimelines = std::vector<std::pair<std::string, const Timeline*>>;

void add_timeline(TitledTimelines& timelines, const std::string& title, const Result& result) {
  const auto where =
      result.engine == Engine::model ? text("predicted by the model of {}", result.profile) : result.gpu;
  if (const auto& timeline = result.outcome.timeline)
    timelines.emplace_back(text("{} ({})", title, where), &*timeline);
}

struct Report {
  std::string path;
  std::function<std::string()> content;
};

void write_each(const std::vector<Report>& reports) {
  std::vector<std::string> problems;
  for (const auto& [path, content] : reports) {
    try {
      if (!path.empty()) write_file(path, content());
    } catch (const InputError& error) {
      problems.emplace_back(error.what());
    }
  }
  if (!problems.empty()) throw InputError(join(problems, "; "));
}

}  // namespace

void ReportFiles::write(const std::vector<Result>& results, const std::vector<Refusal>& refusals,
                        const TestSuite& suite) const {
  TitledTimelines timelines;
  for (const Result& result : results) add_timeline(timelines, result.scenario, result);
  write_each({{junit, [&] { return junit_report(suite); }},
              {html, [&] { return html_report(json_report(results, refusals, Timelines::included)); }},
              {trace, [&] { return trace_report(timelines); }},
              {csv, [&] { return csv_report(results); }}});
}

void ReportFiles::write(const Swept& swept, const TestSuite& suite) const {
  TitledTimelines timelines;
  for (const Row& row : swept.rows) add_timeline(timelines, title_of(row, swept), row.result);
  write_each({{junit, [&] { return junit_report(suite); }},
              {html, [&] { return html_report(json_report(swept, Timelines::included)); }},
              {trace, [&] { return trace_report(timelines); }},
              {csv, [&] { return csv_report(swept); }}});
}

void ReportFiles::write(const BenchedProgram& benched, const std::string& program,
                        const TestSuite& suite) const {
  TitledTimelines timelines;
  for (const ProgramRow& row : benched.rows) {
    if (row.timeline)
      timelines.emplace_back(text("{} ({})", row.variation.title(), benched.gpu), &*row.timeline);
  }
  write_each({{junit, [&] { return junit_report(suite); }},
              {html, [&] { return html_report(json_report(benched, program, Timelines::included)); }},
              {trace, [&] { return trace_report(timelines); }},
              {csv, [&] { return csv_report(benched, program); }}});
}

}  // namespace streamjam
