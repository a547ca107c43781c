#include "host/report/json_report.hpp"

#include "common/input/yaml.hpp"
#include "host/report/json.hpp"

namespace streamjam {
namespace {

using json::array_of;
using json::document;
using json::Json;
using json::names_of;

Json json_of(const Exploration& exploration, Duration elapsed) {
  const auto of_step = [](const Exploration::Step& step) -> Json {
    return {{"who", step.who}, {"does", step.does}, {"line", step.line}, {"count", step.cue.times}};
  };
  return {{"search_seconds", seconds_of(elapsed)},
          {"failing_schedules", name_of(exploration.failing)},
          {"covered_all", exploration.covered_all},
          {"states", exploration.states},
          {"depth", exploration.depth},
          {"random_schedules", exploration.random_schedules},
          {"schedule", array_of(exploration.steps, of_step)},
          {"schedule_is_shortest", exploration.is_shortest},
          {"schedule_steps_left_out", exploration.steps_left_out},
          {"schedule_rests_on_driver", exploration.rests_on_driver}};
}

Json json_of(const Replayed& replayed) {
  Json json{{"steps", replayed.steps}, {"followed", replayed.followed}, {"divergence", nullptr}};
  if (const auto& at = replayed.divergence)
    json["divergence"] = {{"step", at->step}, {"line", at->line}, {"what", at->what}};
  return json;
}

Json json_of(const Shrunk& shrunk) {
  return {{"scenario", write_yaml(shrunk.scenario.root)}, {"is_smallest", shrunk.is_smallest}};
}

Json figures_of_run(const Result& result) {
  const Outcome& outcome = result.outcome;
  Json json{{"elapsed_seconds", seconds_of(outcome.elapsed)},
            {"sms_used", outcome.sms_used},
            {"peak_concurrency", outcome.peak_concurrency},
            {"tries", result.tries},
            {"hung", result.hung},
            {"hung_share", static_cast<double>(result.hung) / static_cast<double>(result.tries)}};
  for (const Figure figure : result.uncounted) json[std::string(name_of(figure))] = nullptr;
  if (is_hang(outcome.finding.verdict)) {
    json["seconds_to_verdict"] = seconds_of(outcome.to_verdict);
    json["seconds_to_exit"] = seconds_of(outcome.to_exit);
  }
  return json;
}

Json json_of(const Result& result) {
  const Outcome& outcome = result.outcome;
  Json json = json::of_finding(result);
  json.update(result.exploration ? json_of(*result.exploration, outcome.elapsed) : figures_of_run(result));
  if (!result.misspellings.empty()) json["misspellings"] = result.misspellings;
  if (const auto& search = result.exploration; search && outcome.finding.verdict == Verdict::inconclusive) {
    json["undecided"] = {{"smaller_versions", search->smaller_versions},
                         {"obstacle", search->obstacle},
                         {"next_step", search->next_step}};
  }
  if (outcome.replayed) json["replay"] = json_of(*outcome.replayed);
  if (!result.replay_command.empty()) json["replay_command"] = result.replay_command;
  if (result.shrunk) json["shrunk"] = json_of(*result.shrunk);
  if (!result.fix_trials.empty()) json["fix_trials"] = array_of(result.fix_trials, json::of_fix_trial);
  return json;
}

}  // namespace

Json json::of_fix_trial(const FixTrial& trial) {
  return {{"fix", trial.advice}, {"status", name_of(trial.status)}, {"detail", trial.detail}};
}

Json json::of_finding(const Result& result) {
  const Finding& finding = result.outcome.finding;
  Json json{{"scenario", result.scenario},
            {"file", result.file},
            {"engine", name_of(result.engine)},
            {"gpu", result.gpu.empty() ? Json() : Json(result.gpu)},
            {"measured", result.engine == Engine::cuda},
            {"profile", result.profile},
            {"env", Json::object()},
            {"seed", result.seed},
            {"verdict", name_of(finding.verdict)},
            {"expected", name_of(result.expected)},
            {"passed", result.passed()},
            {"unmet", result.unmet}};
  json.update(of_diagnosis(finding));
  json["rerun"] = result.rerun;
  for (const auto& [name, value] : result.environment) json["env"][name] = value;
  if (is_hang(finding.verdict)) json["round"] = finding.round;

  if (const auto& failure = finding.failure) {
    json["error"] = {{"name", failure->name}, {"message", failure->message}, {"thread", failure->thread},
                     {"call", failure->call}, {"file", result.file},         {"line", failure->line}};
  }

  return json;
}

std::string json::document(const Json& body, int indent) {
  Json whole{{"schema", 1}};
  whole.update(body);
  return whole.dump(indent, ' ', false, Json::error_handler_t::replace) + "\n";
}

std::string json_report(const std::vector<Result>& results, const std::vector<Refusal>& refusals,
                        Timelines timelines) {
  const auto of_result = [&](const Result& result) {
    Json entry = json_of(result);
    if (const auto& timeline = result.outcome.timeline; timeline && timelines == Timelines::included)
      entry["timeline"] = json::of_timeline(*timeline);
    return entry;
  };
  return document({{"results", array_of(results, of_result)},
                   {"refused", array_of(refusals,
                                        [](const Refusal& refusal) -> Json {
                                          return {{"file", refusal.file},
                                                  {"line", refusal.position.line},
                                                  {"column", refusal.position.column},
                                                  {"message", refusal.message}};
                                        })}},
                  timelines == Timelines::included ? -1 : 2);
}

std::string json_report(const std::vector<Comparison>& comparisons) {
  const Tally tally(comparisons);
  Json counts{{"scenarios", tally.all},
              {"missed_hangs", tally.missed_hangs},
              {"replays", tally.replays},
              {"replays_reproduced", tally.replays_reproduced},
              {"replays_with_same_causes", tally.replays_with_same_causes}};
  for (const Agreement agreement : enum_values<Agreement>)
    counts["agreement"][std::string(name_of(agreement))] = tally.of(agreement);
  for (const Verdict verdict : enum_values<Verdict>)
    counts["runs"][std::string(name_of(verdict))] = tally.of(verdict);
  const auto of_comparison = [](const Comparison& comparison) {
    Json json = json_of(comparison.ran);
    json["agreement"] = name_of(comparison.agreement);
    json["check"] = json_of(comparison.checked);
    if (comparison.replayed) json["replayed"] = json_of(*comparison.replayed);
    if (comparison.shrunk) json["shrunk"] = json_of(*comparison.shrunk);
    return json;
  };
  return document({{"counts", counts}, {"results", array_of(comparisons, of_comparison)}});
}

std::string json_report(const ProbeReport& report) {
  return document({{"gpu", report.gpu},
                   {"file", report.file},
                   {"compared_with", report.compared_with},
                   {"experiments", report.experiments},
                   {"elapsed_seconds", seconds_of(report.elapsed)},
                   {"values", array_of(report.rows, [](const ProbeReport::Row& row) -> Json {
                      return {{"key", row.key},
                              {"measured", row.measured},
                              {"in_profile", row.in_profile},
                              {"differs", row.differs()}};
                    })}});
}

std::string json_report(const std::vector<CatalogueEntry>& catalogue) {
  return document({{"scenarios", array_of(catalogue, [](const CatalogueEntry& entry) -> Json {
                      return {{"name", entry.name},
                              {"expected", name_of(entry.expected.verdict)},
                              {"causes", names_of(entry.expected.causes)},
                              {"twin_of", entry.twin_of.empty() ? Json() : Json(entry.twin_of)},
                              {"description", entry.description}};
                    })}});
}

std::string json_report(const std::vector<Explanation>& explanations) {
  return document({{"causes", array_of(explanations, [](const Explanation& explanation) -> Json {
                      return {{"cause", name_of(explanation.cause)},
                              {"summary", explanation.summary},
                              {"mechanism", explanation.mechanism},
                              {"fixes", explanation.fixes},
                              {"scenarios", scenarios_showing(explanation.cause)}};
                    })}});
}

}  // namespace streamjam
