// The JSON report of `run -- COMMAND`.

#include "common/text/format.hpp"
#include "common/text/units.hpp"
#include "host/process/child_process.hpp"
#include "host/report/json.hpp"
#include "host/report/provoked_report.hpp"

namespace streamjam {
namespace {

using json::Json;

Json json_of_place(const steer::Place& place) {
  const auto of_frame = [](const steer::Place::Frame& frame) -> Json {
    return {{"function", frame.function}, {"file", frame.file}, {"line", frame.line}};
  };
  Json json{{"call", place.call}, {"within", place.within.empty() ? Json() : Json(place.within)}};
  json.update(of_frame(place.frames.empty() ? steer::Place::Frame() : place.frames.front()));
  json["stack"] = json::array_of(place.frames, of_frame);
  return json;
}

Json json_of_hold(const steer::Hold& hold) {
  return {{"words", in_words(hold)},
          {"who", hold.at.who},
          {"at", json_of_place(hold.at.place)},
          {"holds_what_starts", hold.holds_what_starts},
          {"occurrence", hold.skips + 1},
          {"until", hold.until ? json_of_place(hold.until->place) : Json()},
          {"most_seconds", seconds_of(hold.bound)}};
}

Json json_of_replayed(const steer::Provoked::Replayed& replayed) {
  Json json = json_of_hold(replayed.hold);
  json.update({{"times", replayed.outcome.times},
               {"meetings", replayed.outcome.meetings},
               {"gone", json::array_of(replayed.gone, json_of_place)},
               {"moved", json::array_of(replayed.moved, [](const auto& move) -> Json {
                  return {{"from", json_of_place(move.first)}, {"to", json_of_place(move.second)}};
                })}});
  return json;
}

/// The process that decided the verdict comes first. There is always one.
std::vector<ProcessReport> processes_of(const steer::Provoked& result) {
  auto processes = result.culprits.witness.watched.processes;
  std::ranges::stable_partition(
      processes, [&](const ProcessReport& each) { return each.finding.verdict == result.verdict; });
  if (processes.empty()) processes.push_back({.program = result.program, .finding = {}});
  if (is_hang(result.verdict)) return processes;
  processes.front().warnings.clear();
  for (const ProcessReport& warned : result.warned)
    std::ranges::copy(warned.warnings, std::back_inserter(processes.front().warnings));
  return processes;
}

}  // namespace

std::string json_report(const steer::Provoked& result, const ProvokedCommands& commands) {
  const steer::Try& witness = result.culprits.witness;
  const auto processes = processes_of(result);
  const auto unmet = text("expected {}, got {}", name_of(result.expected), name_of(result.verdict));
  Json json = json::of_process(processes.front(), {});
  json.update({{"seed", result.seed},
               {"verdict", name_of(result.verdict)},
               {"expected", name_of(result.expected)},
               {"passed", result.passed()},
               {"unmet", result.verdict == result.expected ? Json::array() : Json::array({unmet})},
               {"summary", summary_of(result)},
               {"account", account_of(result)},
               {"rerun", commands.again},
               {"elapsed_seconds", seconds_of(result.elapsed)},
               {"tries", result.tries},
               {"hung", is_hang(result.verdict) ? 1 : 0},
               {"tries_by_reason", Json::object()},
               {"holds", json::array_of(result.culprits.holds, json_of_hold)},
               {"reruns", result.culprits.reruns},
               {"reruns_alike", result.culprits.repeats},
               {"output", witness.output}});
  for (const auto& [reason, count] : result.tries_by_reason)
    json["tries_by_reason"][std::string(name_of(reason))] = count;
  if (result.verdict == Verdict::error && !json.contains("error"))
    json["error"] = {{"name", "exit-status"}, {"message", end_in_words(witness.watched.status.value_or(0))}};
  json["sites"] = json::array_of(result.coverage, [](const steer::Provoked::Coverage& site) {
    Json place = json_of_place(site.place);
    place["held_in_tries"] = site.tries;
    return place;
  });
  if (result.replayed) {
    json["replay"] = {{"reached", result.reached > 0 || witness.has_gone_wrong()},
                      {"completed_in_order", result.reached},
                      {"holds", json::array_of(*result.replayed, json_of_replayed)}};
  }
  if (!commands.replay.empty()) json["replay_command"] = commands.replay;
  if (!result.fixes.empty())
    json["fix_trials"] =
        json::array_of(result.fixes, [](const auto& fix) { return json::of_fix_trial(trial_of(fix)); });
  json["other_processes"] = json::array_of(std::span(processes).subspan(1), [](const ProcessReport& report) {
    return json::of_process(report, {});
  });
  return json::document({{"command", "run"},
                         {"results", Json::array({json})},
                         {"refused", Json::array()},
                         {"problems", witness.watched.problems}});
}

}  // namespace streamjam
