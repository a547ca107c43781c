#include "host/report/bench_json.hpp"

#include <fstream>

#include "common/text/format.hpp"
#include "host/report/json.hpp"

namespace streamjam {
namespace {

using json::Json;

Json of_latency(const std::optional<Latency>& latency) {
  return latency ? Json{{"p50", latency->p50}, {"p99", latency->p99}, {"max", latency->max}} : Json();
}

Json figures_of(const Row& row) {
  const RunFigures& figures = row.figures;
  Json sms = Json::object();
  const Timeline timeline = row.result.outcome.timeline.value_or(Timeline());
  for (const auto& track : timeline.tracks) {
    if (!track.sms.empty()) sms[track.name] = track.sms;
  }
  return {{"kernels_per_second", row.kernels_per_second.value},
          {"noise", row.kernels_per_second.noise},
          {"samples", row.kernels_per_second.samples},
          {"chains_per_second", json::or_null(row.chains_per_second)},
          {"launch_seconds", of_latency(figures.launch)},
          {"chain_seconds", of_latency(figures.chain)},
          {"peak_concurrency", figures.peak_concurrency},
          {"mean_concurrency", figures.mean_concurrency},
          {"sms_used", row.runs_functions() ? Json() : Json(figures.sms_used)},
          {"sms_by_stream", sms},
          {"fairness", json::or_null(figures.fairness)},
          {"limit", name_of(row.limitation.limit)},
          {"evidence", row.limitation.evidence},
          {"limit_is_measured", row.limitation.is_measured},
          {"omissions", json::array_of(row.omissions, [](const Omission& omission) -> Json {
             return {{"without", name_of(omission.without)},
                     {"ratio", omission.ratio},
                     {"noise", omission.noise}};
           })}};
}

}  // namespace

std::string json_report(const Swept& swept, Timelines timelines) {
  const auto of_row = [&](const Row& row) {
    Json entry = json::of_finding(row.result);
    entry.erase("rerun");
    entry["mapping"] = row.settings.at("mapping");
    entry["settings"] = row.settings;
    entry["settings"].erase("mapping");
    entry["skipped"] = row.skipped.empty() ? Json() : Json(row.skipped);
    if (!row.skipped.empty())
      entry.update({{"verdict", nullptr}, {"passed", nullptr}, {"unmet", Json::array()}});
    if (row.has_figures()) entry.update(figures_of(row));
    if (const auto& comparison = row.comparison)
      entry["comparison"] = {{"change", name_of(comparison->change)},
                             {"ratio", json::or_null(comparison->ratio)}};
    if (const auto& timeline = row.result.outcome.timeline; timeline && timelines == Timelines::included)
      entry["timeline"] = json::of_timeline(*timeline);
    return entry;
  };
  const Row* recommended = recommended_row(swept);
  return json::document(
      {{"command", "bench"},
       {"gpu", swept.gpu},
       {"recommendation", recommendation(swept)},
       {"recommended", recommended == nullptr ? Json() : Json(recommended - swept.rows.data())},
       {"interrupted", swept.was_interrupted},
       {"results", json::array_of(swept.rows, of_row)}},
      timelines == Timelines::included ? -1 : 2);
}

std::vector<EarlierRow> read_earlier_rows(const std::string& path) {
  return reading(path, [&] {
    std::ifstream file(path, std::ios::binary);
    if (!file) throw InputError("cannot read the file: " + std::generic_category().message(errno));
    try {
      const Json whole = Json::parse(file);
      if (!whole.is_object() || whole.value("command", "") != "bench")
        throw InputError("this is not what 'streamjam bench --format json' writes");
      if (whole.at("schema") != 1) throw InputError("its schema is not 1, so a later release wrote it");
      std::vector<EarlierRow> rows;
      for (const Json& entry : whole.at("results")) {
        EarlierRow& row =
            rows.emplace_back(EarlierRow{entry.at("scenario"), entry.at("settings").get<Settings>(),
                                         entry.value("kernels_per_second", 0.0), entry.value("noise", 0.0)});
        row.settings["mapping"] = entry.at("mapping");
      }
      return rows;
    } catch (const std::ios_base::failure& error) {
      throw InputError("cannot read the file: " + error.code().message());
    } catch (const Json::exception& error) {
      throw InputError(text("not a valid result of bench: {}", error.what()));
    }
  });
}

}  // namespace streamjam
