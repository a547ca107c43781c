#include "common/text/format.hpp"
#include "host/report/bench_json.hpp"
#include "host/report/bench_report.hpp"

#include "host/library/internals.hpp"

namespace streamjam {
inline namespace v1 {
namespace {

Benchmark::Row row_of(const Row& measured, const std::string& gpu) {
  Benchmark::Row row{.settings = {measured.settings.begin(), measured.settings.end()},
                     .skipped = measured.skipped};
  if (!row.skipped.empty()) return row;
  row.finding = finding_of(measured.result);
  if (!measured.has_figures()) return row;
  const Swept alone{.gpu = gpu, .rows = {measured}};
  row.finding.report = text_report(alone);
  row.finding.json = json_report(alone);
  row.finding.peak_concurrency = measured.figures.peak_concurrency;
  row.kernels_per_second = measured.kernels_per_second.value;
  row.chains_per_second = measured.chains_per_second.value_or(0);
  row.limit = name_of(measured.limitation.limit);
  return row;
}

}  // namespace

Benchmark bench(const Scenario& scenario, const BenchOptions& options) {
  return with_public_errors([&] {
    SweepOptions own{
        .file = Internals::of(scenario),
        .run = {.engine = inner::Engine::cuda, .device = options.device, .measures_free_memory = true}};
    if (!options.axes.contains("mapping")) own.axes.push_back(every_mapping());
    for (const auto& [name, values] : options.axes) own.axes.push_back(axis_of(name, join(values, ",")));
    const Swept swept = sweep(own, own_launcher(), [](const std::string& /*progress*/) {});
    Benchmark benchmark{.report = text_report(swept), .json = json_report(swept)};
    for (const Row& row : swept.rows) benchmark.rows.push_back(row_of(row, swept.gpu));
    return benchmark;
  });
}

}  // namespace v1
}  // namespace streamjam
