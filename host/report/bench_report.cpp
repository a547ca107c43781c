#include "host/report/bench_report.hpp"

#include <algorithm>

#include "common/text/format.hpp"
#include "common/text/units.hpp"
#include "host/report/table.hpp"
#include "host/report/text_report.hpp"
#include "host/sweep/judgement.hpp"

namespace streamjam {
namespace {

std::string in_microseconds(const std::optional<Latency>& latency) {
  const auto shown = [](double seconds) {
    return seconds < 1e-4 ? text("{:.1f}", seconds * 1e6) : text("{:.0f}", seconds * 1e6);
  };
  return latency ? text("{}/{}/{}", shown(latency->p50), shown(latency->p99), shown(latency->max)) : "-";
}

std::vector<std::string> cells_of(const Row& row) {
  const RunFigures& figures = row.figures;
  std::vector<std::string> cells{row.settings.at("mapping"),
                                 show_rate(row.kernels_per_second.value),
                                 text("{:.1f}%", 100 * row.kernels_per_second.noise),
                                 row.chains_per_second ? show_rate(*row.chains_per_second) : "-",
                                 in_microseconds(figures.launch),
                                 in_microseconds(figures.chain),
                                 text("{}/{:.1f}", figures.peak_concurrency, figures.mean_concurrency),
                                 row.runs_functions() ? "-" : std::to_string(figures.sms_used),
                                 figures.fairness ? text("{:.2f}", *figures.fairness) : "-"};
  if (const auto& comparison = row.comparison)
    cells.push_back(text("{}{}", name_of(comparison->change),
                         comparison->ratio ? text(" ({:.2f})", *comparison->ratio) : ""));
  return cells;
}

/// Draws rows that differ only in their mapping: a table of their figures, and then what limits each row.
std::string block_of(std::span<const Row> rows) {
  Table figures{
      {"MAPPING", "KERNELS/S", "NOISE", "CHAINS/S", "LAUNCH us", "CHAIN us", "AT ONCE", "SMS", "FAIR"}};
  if (std::ranges::any_of(rows, [](const Row& row) { return row.comparison.has_value(); }))
    figures.front().emplace_back("CHANGE");
  Table limits;
  std::string findings;
  for (const Row& row : rows) {
    const auto& mapping = row.settings.at("mapping");
    if (row.has_figures()) {
      figures.push_back(cells_of(row));
      const auto& [limit, evidence, is_measured] = row.limitation;
      limits.push_back({mapping, std::string(name_of(limit)), (is_measured ? "measured: " : "") + evidence});
    } else if (!row.skipped.empty()) {
      limits.push_back({mapping, "skipped", row.skipped});
    } else {
      findings += text("{}: {}\n", mapping, text_report(row.result, false));
    }
  }
  return (figures.size() > 1 ? draw(figures, 2) + "\n" : "") +
         (limits.empty() ? "" : draw(limits, 2) + "\n") + findings;
}

}  // namespace

std::string text_report(const Swept& swept) {
  if (swept.rows.empty()) return "interrupted before the first row\n";
  std::vector<std::string> fixed;
  const Row& first = swept.rows.front();
  Settings all = first.settings;
  all.insert(first.result.environment.begin(), first.result.environment.end());
  for (const auto& [name, value] : all) {
    const auto is_the_same = [&, &key = name](const Row& row) {
      return !row.result.environment.contains(key) ||
             row.result.environment.at(key) == first.result.environment.at(key);
    };
    if (name != "mapping" && std::ranges::count(swept.varied, name) == 0 &&
        std::ranges::all_of(swept.rows, is_the_same))
      fixed.push_back(text("{}={}", name, value));
  }
  std::string report = printable(text("{} on {}{}{}", first.result.scenario, swept.gpu,
                                      fixed.empty() ? "" : ", with ", join(fixed, " "))) +
                       "\nTimes are p50/p99/max. AT ONCE is the peak and the mean of kernels running. FAIR "
                       "is 1 if all threads go equally fast.\nA limit is inferred from one recorded run, "
                       "unless it says that it was measured.\n\n";
  for (auto begin = swept.rows.begin(); begin != swept.rows.end();) {
    const auto settings = varied_settings(*begin, swept);
    const auto end = std::find_if(begin, swept.rows.end(),
                                  [&](const Row& row) { return varied_settings(row, swept) != settings; });
    report += (settings.empty() ? "" : printable(settings) + "\n") + block_of({begin, end});
    begin = end;
  }
  if (const auto advice = recommendation(swept); !advice.empty()) report += printable(advice) + "\n";
  return report + (swept.was_interrupted ? "interrupted: these are the rows that were finished\n" : "");
}

std::string text_report(const Row& row) {
  return block_of({&row, 1});
}

std::string title_of(const Row& row, const Swept& swept) {
  const auto settings = varied_settings(row, swept);
  return row.settings.at("mapping") + (settings.empty() ? "" : " " + settings);
}

}  // namespace streamjam
