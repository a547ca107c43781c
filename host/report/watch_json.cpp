// The JSON report of `watch`.

#include "common/text/units.hpp"
#include "host/report/json.hpp"
#include "host/report/watch_report.hpp"

namespace streamjam {
namespace {

using json::Json;

Json with_place(Json object, const StackFrame& at) {
  object.update({{"file", at.file}, {"line", at.line}, {"function", at.function}});
  return object;
}

Json json_of(const NamedKernel& kernel) {
  const Json launch = with_place({{"evidence", json::evidence(kernel.is_launch_certain || !kernel.seen)},
                                  {"thread", kernel.thread},
                                  {"stream", kernel.stream},
                                  {"graph", kernel.is_in_graph}},
                                 kernel.launched_at);
  return {{"name", kernel.name},
          {"evidence", json::evidence(kernel.seen.has_value())},
          {"count", kernel.count},
          {"grid", kernel.seen ? Json(kernel.seen->grid) : Json()},
          {"stack", json::of_stack(kernel.seen ? kernel.seen->stack : Stack())},
          {"launch", kernel.stream.empty() ? Json() : launch},
          {"waiters", kernel.waiters},
          {"kernels_behind", json::or_null(kernel.kernels_behind)}};
}

Json json_of(const Moment& moment) {
  return with_place({{"stream", moment.stream},
                     {"thread", moment.thread},
                     {"call", moment.call},
                     {"kernel", moment.kernel},
                     {"seconds_ago", seconds_of(moment.age)},
                     {"pending", moment.is_pending}},
                    moment.at);
}

Json json_of_part(const Prediction::Part& part) {
  const auto step = [](const std::string& what, const watched::Location& at) {
    return with_place({{"what", what}, {"stack", json::of_stack(at.stack)}}, {at.function, at.file, at.line});
  };
  return {
      {"who", part.who}, {"first", step(part.first, part.first_at)}, {"then", step(part.then, part.then_at)}};
}

Json json_of(const Warning& warning, Dialect dialect) {
  return {{"warning", name_of(warning.kind)},
          {"message", message_of(warning)},
          {"fix", advice_for(warning, dialect)},
          {"call", warning.location.call},
          {"file", warning.location.file},
          {"line", warning.location.line},
          {"function", warning.location.function},
          {"count", warning.count},
          {"seconds_lost", seconds_of(warning.lost)},
          {"stack", json::of_stack(warning.location.stack)},
          {"causes", json::names_of(warning.prediction.causes)},
          {"order", json::array_of(warning.prediction.parts, json_of_part)}};
}

}  // namespace

Json json::of_process(const ProcessReport& report, const std::vector<WarningKind>& failing) {
  const Finding& finding = report.finding;
  Json json{{"scenario", report.program},
            {"process", report.process},
            {"watched", report.problem.empty()},
            {"engine", "cuda"},
            {"gpu", report.gpu.empty() ? Json() : Json(report.gpu)},
            {"profile", report.profile},
            {"env", report.environment},
            {"seed", nullptr},
            {"verdict", name_of(finding.verdict)},
            {"expected", name_of(Verdict::completes)},
            {"passed", has_passed(report, failing)}};
  json.update(json::of_diagnosis(finding));
  if (is_hang(finding.verdict)) {
    json["seconds_to_verdict"] = seconds_of(report.to_verdict);
    json["cleared_after_seconds"] = report.cleared_after ? Json(seconds_of(*report.cleared_after)) : Json();
  }
  if (finding.failure)
    json["error"] = {{"name", finding.failure->name}, {"message", finding.failure->message}};
  json["warnings"] = json::array_of(
      report.warnings, [&](const Warning& warning) { return streamjam::json_of(warning, report.dialect); });
  json["earlier"] = json::array_of(finding.earlier, [](const Clue& clue) -> Json {
    return {{"what", clue.what}, {"file", clue.file}, {"line", clue.line}, {"function", clue.function}};
  });
  auto not_seen = what_was_not_seen(report);
  if (!report.kernel_view.obstacle.empty())
    not_seen.push_back("the running kernel was not seen: " + report.kernel_view.obstacle);
  const bool has_view = !report.kernel_view.source.empty() && report.kernel_view.obstacle.empty();
  json.update(
      {{"suppressed", report.suppressed},
       {"prediction_is_complete", report.predictions.is_complete},
       {"script", report.script.empty() ? Json() : Json(report.script)},
       {"rank", report.rank.empty() ? Json() : Json(report.rank)},
       {"kernels", json::array_of(finding.kernels,
                                  [](const NamedKernel& kernel) { return streamjam::json_of(kernel); })},
       {"kernels_seen_by", has_view ? Json(report.kernel_view.source) : Json()},
       {"not_seen", not_seen},
       {"last_calls",
        json::array_of(report.moments, [](const Moment& moment) { return streamjam::json_of(moment); })}});
  return json;
}

std::string json_report(const Watched& watched, const std::vector<WarningKind>& failing) {
  const auto of_process = [&](const ProcessReport& report) { return json::of_process(report, failing); };
  return json::document({{"command", "watch"},
                         {"results", json::array_of(watched.processes, of_process)},
                         {"problems", watched.problems},
                         {"killed", watched.was_killed},
                         {"followed", watched.followed}});
}

}  // namespace streamjam
