#include "host/report/csv_report.hpp"

#include <boost/algorithm/string/replace.hpp>

#include "common/text/format.hpp"
#include "host/report/finding_report.hpp"

namespace streamjam {
namespace {

/// Collects the fields of one CSV line with their column names. The first line of a table also writes the
/// header.
class Line {
 public:
  void add(std::string_view column, std::string_view words) {
    columns_.push_back(field(column));
    fields_.push_back(field(words));
  }
  void add(std::string_view column, std::optional<double> number) {
    columns_.push_back(field(column));
    fields_.push_back(number ? text("{:.6g}", *number) : "");
  }

  void append_to(std::string& table) const {
    table += (table.empty() ? join(columns_, ",") + "\r\n" : "") + join(fields_, ",") + "\r\n";
  }

 private:
  static std::string field(std::string_view words) {
    std::string shown = printable(words);
    const auto first = shown.find_first_not_of(' ');
    if (first != std::string::npos && std::string_view("=+-@").find(shown[first]) != std::string_view::npos)
      shown.insert(0, "'");
    return shown.find_first_of(",;\"") == std::string::npos
               ? shown
               : text("\"{}\"", boost::replace_all_copy(shown, "\"", "\"\""));
  }

  std::vector<std::string> columns_;
  std::vector<std::string> fields_;
};

std::string_view change_of(const Row& row) {
  return row.comparison ? name_of(row.comparison->change) : "";
}

}  // namespace

std::string csv_report(const std::vector<Result>& results) {
  std::string table;
  for (const Result& result : results) {
    const Outcome& outcome = result.outcome;
    const auto of_run = [&](auto figure) {
      return result.exploration ? std::nullopt : std::optional(static_cast<double>(figure));
    };
    Line line;
    line.add("scenario", result.scenario);
    line.add("engine", name_of(result.engine));
    line.add("gpu", result.gpu);
    line.add("profile", result.profile);
    line.add("verdict", name_of(outcome.finding.verdict));
    line.add("expected", name_of(result.expected));
    line.add("passed", text("{}", result.passed()));
    line.add("causes", join(cause_names(outcome.finding.causes), " "));
    line.add("elapsed_seconds", of_run(seconds_of(outcome.elapsed)));
    line.add("peak_concurrency", of_run(outcome.peak_concurrency));
    line.add("sms_used", of_run(outcome.sms_used));
    line.append_to(table);
  }
  return table;
}

std::string csv_report(const Swept& swept) {
  std::string table;
  for (const Row& row : swept.rows) {
    Line line;
    const auto add = [&](std::string_view column, std::optional<double> figure) {
      line.add(column, row.has_figures() ? figure : std::nullopt);
    };
    line.add("scenario", row.result.scenario);
    line.add("gpu", swept.gpu);
    for (const auto& [name, value] : row.settings) line.add(name, value);
    line.add("verdict", row.skipped.empty() ? name_of(row.result.outcome.finding.verdict) : "skipped");
    add("kernels_per_second", row.kernels_per_second.value);
    add("noise", row.kernels_per_second.noise);
    add("chains_per_second", row.chains_per_second);
    for (const auto& [name, latency] :
         {std::pair{"launch", row.figures.launch}, {"chain", row.figures.chain}}) {
      for (const auto& [share, part] :
           {std::pair{"p50", &Latency::p50}, {"p99", &Latency::p99}, {"max", &Latency::max}})
        add(text("{}_{}_seconds", name, share), latency ? std::optional(*latency.*part) : std::nullopt);
    }
    add("peak_concurrency", static_cast<double>(row.figures.peak_concurrency));
    add("mean_concurrency", row.figures.mean_concurrency);
    add("sms_used",
        row.runs_functions() ? std::nullopt : std::optional(static_cast<double>(row.figures.sms_used)));
    add("fairness", row.figures.fairness);
    line.add("limit", row.has_figures() ? name_of(row.limitation.limit) : "");
    line.add("evidence", row.has_figures() ? row.limitation.evidence : row.skipped);
    line.add("change", change_of(row));
    line.append_to(table);
  }
  return table;
}

std::string csv_report(const BenchedProgram& benched, const std::string& program) {
  std::string table;
  for (const ProgramRow& row : benched.rows) {
    Line line;
    const auto add = [&](std::string_view column, double figure) {
      line.add(column, row.has_figures() ? std::optional(figure) : std::nullopt);
    };
    line.add("scenario", program);
    line.add("gpu", benched.gpu);
    line.add("mapping", row.variation.title());
    add("kernels_per_second", row.kernels_per_second.value);
    add("noise", row.kernels_per_second.noise);
    add("seconds", row.seconds);
    add("whole_run_seconds", row.whole_seconds);
    line.add("gain", row.gain ? row.gain->ratio : std::nullopt);
    line.add("skipped", row.skipped);
    line.add("changed", row.changed);
    line.add("change", row.comparison ? name_of(row.comparison->change) : "");
    line.append_to(table);
  }
  return table;
}

}  // namespace streamjam
