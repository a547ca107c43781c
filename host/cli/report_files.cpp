#include "host/cli/report_files.hpp"

#include <set>

#include "common/text/format.hpp"
#include "common/write_file.hpp"
#include "host/report/bench_json.hpp"
#include "host/report/csv_report.hpp"
#include "host/report/html_report.hpp"
#include "host/report/trace_report.hpp"

namespace streamjam {
namespace {

using Titled = std::vector<std::pair<std::string, const Timeline*>>;

void add_timeline(Titled& timelines, const std::string& title, const Result& result) {
  const auto where =
      result.engine == Engine::model ? text("predicted by the model of {}", result.profile) : result.gpu;
  if (const auto& timeline = result.outcome.timeline)
    timelines.emplace_back(text("{} ({})", title, where), &*timeline);
}

}  // namespace

void ReportFiles::check(const std::vector<std::string>& inputs,
                        std::vector<std::string> other_outputs) const {
  other_outputs.insert(other_outputs.end(), {html, trace, csv});
  std::set<std::filesystem::path> seen;
  for (const auto& path : other_outputs) {
    if (path.empty()) continue;
    check_writable(path, inputs);
    if (!seen.insert(std::filesystem::absolute(path).lexically_normal()).second)
      throw InputError(text("two flags would write '{}'", path));
  }
}

void ReportFiles::write(const std::vector<Result>& results, const std::vector<Refusal>& refusals) const {
  if (results.empty()) return;
  Titled timelines;
  for (const Result& result : results) add_timeline(timelines, result.scenario, result);
  if (!html.empty()) write_file(html, html_report(json_report(results, refusals, Timelines::included)));
  if (!trace.empty()) write_file(trace, trace_report(timelines));
  if (!csv.empty()) write_file(csv, csv_report(results));
}

void ReportFiles::write(const Swept& swept) const {
  if (swept.rows.empty()) return;
  Titled timelines;
  for (const Row& row : swept.rows)
    add_timeline(timelines, text("{} {}", row.settings.at("mapping"), varied_settings(row, swept)),
                 row.result);
  if (!html.empty()) write_file(html, html_report(json_report(swept, Timelines::included)));
  if (!trace.empty()) write_file(trace, trace_report(timelines));
  if (!csv.empty()) write_file(csv, csv_report(swept));
}

}  // namespace streamjam
