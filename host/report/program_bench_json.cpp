// The JSON report of `bench` for a program. Its keys mean what they do for a scenario.

#include "common/text/format.hpp"
#include "host/bench/program_advice.hpp"
#include "host/report/json.hpp"
#include "host/report/program_bench_report.hpp"
#include "host/report/watch_report.hpp"

namespace streamjam {
namespace {

using json::Json;

Json words_or_null(const std::string& words) {
  return words.empty() ? Json() : Json(words);
}

Json of_site(const blame::Execution::Site& site) {
  return {{"call", site.call}, {"file", site.file}, {"line", site.line}, {"function", site.function}};
}

Json of_change(const Row::Comparison& comparison) {
  return {{"change", name_of(comparison.change)}, {"ratio", json::or_null(comparison.ratio)}};
}

Json of_blame(const blame::Blame& blame, bool is_python) {
  const auto seconds = [](Stamp time) { return seconds_of(Duration(time)); };
  const auto of_line = [&](const blame::Blame::Line& line) {
    Json entry{{"cause", name_of(line.delay)},
               {"reason", blame::row_of(line.delay).reason},
               {"seconds_lost", seconds(line.lost)},
               {"late", line.late}};
    entry.update(of_site(line.site));
    return entry;
  };
  const auto of_total = [&](const blame::Blame::Total& total) -> Json {
    return {{"cause", name_of(total.delay)},
            {"seconds_lost", seconds(total.lost)},
            {"estimated_gain", json::or_null(total.estimated_gain)},
            {"fix", fix_for(total.delay, is_python)}};
  };
  return {{"kernels", blame.kernels},
          {"late_kernels", blame.late_kernels},
          {"mean_concurrency", blame.mean_concurrency},
          {"seconds_lost", seconds(blame.lost)},
          {"seconds_busy", seconds(blame.busy)},
          {"seconds_idle", seconds(blame.idle)},
          {"explained", blame.explained_share()},
          {"causes", json::array_of(blame.totals, of_total)},
          {"lines", json::array_of(blame.lines, of_line)}};
}

Json of_reliance(const blame::Reliance& reliance) {
  return {{"message", reliance_in_words(reliance)},
          {"earlier", of_site(reliance.earlier)},
          {"later", of_site(reliance.later)}};
}

Json of_program_row(const ProgramRow& row, const BenchedProgram& benched, const std::string& program,
                    Timelines timelines) {
  Json entry{{"scenario", program},
             {"mapping", name_of(row.variation.remapping.kind)},
             {"settings", row.variation.settings()},
             {"verdict", row.has_figures() ? Json(name_of(Verdict::completes)) : Json()},
             {"passed", row.skipped.empty() ? Json(row.has_figures()) : Json()},
             {"skipped", words_or_null(row.skipped)},
             {"changed", words_or_null(row.changed)},
             {"reliances", json::array_of(row.reliances, of_reliance)}};
  if (row.has_figures()) {
    entry.update({{"kernels_per_second", row.kernels_per_second.value},
                  {"noise", row.kernels_per_second.noise},
                  {"samples", row.kernels_per_second.samples},
                  {"seconds", row.seconds},
                  {"whole_run_seconds", row.whole_seconds}});
  }
  if (row.gain) entry["gain"] = of_change(*row.gain);
  if (row.comparison) entry["comparison"] = of_change(*row.comparison);
  if (row.blame) entry["blame"] = of_blame(*row.blame, benched.is_python);
  if (row.timeline && timelines == Timelines::included) entry["timeline"] = json::of_timeline(*row.timeline);
  return entry;
}

Json of_failed_run(const ProgramRun& run) {
  return {{"message", why_no_figures(run)},
          {"standard_error", run.errors},
          {"problems", run.gaps},
          {"results", Json::parse(json_report(run.watched, {}))["results"]}};
}

}  // namespace

std::string json_report(const BenchedProgram& benched, const std::string& program, Timelines timelines) {
  const ProgramRow* best = recommended_row(benched);
  const auto of_row = [&](const ProgramRow& row) { return of_program_row(row, benched, program, timelines); };
  return json::document({{"command", "bench"},
                         {"program", program},
                         {"gpu", benched.gpu},
                         {"recommendation", join(advice_for(benched), " ")},
                         {"recommended", best != nullptr ? Json(best - benched.rows.data()) : Json()},
                         {"interrupted", benched.interruption != 0},
                         {"failure", benched.failed_run ? of_failed_run(*benched.failed_run) : Json()},
                         {"start_up_launches", benched.start_up},
                         {"notes", benched.notes},
                         {"results", json::array_of(benched.rows, of_row)}},
                        timelines == Timelines::included ? -1 : 2);
}

}  // namespace streamjam
