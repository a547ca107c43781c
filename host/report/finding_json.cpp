#include "host/report/json.hpp"

namespace streamjam::json {
namespace {

Json json_of(const Edge& edge) {
  const auto why =
      edge.why + " " + edge.waits_for + (edge.because.empty() ? "" : ", because " + edge.because);
  return {{"waiter", edge.waiter},     {"waits_for", edge.waits_for}, {"why", why},
          {"observed", edge.observed}, {"file", edge.file},           {"line", edge.line},
          {"function", edge.function}};
}

Json json_of(const Pending& pending) {
  const auto of_thread = [](const Pending::Thread& thread) -> Json {
    Json json{{"name", thread.name},
              {"call", thread.call},
              {"subject", thread.subject},
              {"file", thread.file},
              {"line", thread.line},
              {"function", thread.function},
              {"stuck_behind_cycle", thread.stuck_behind_cycle}};
    if (thread.id == 0) return json;
    json.update({{"id", thread.id},
                 {"wait", thread.wait ? Json(name_of(*thread.wait)) : Json()},
                 {"ended_by", thread.wait ? Json(thread.ended_by) : Json()},
                 {"stack", of_stack(thread.stack)},
                 {"started_at", thread.started_at ? of_stack({*thread.started_at}).front() : Json()}});
    return json;
  };
  const auto of_work = [](const Pending::Work& work) -> Json {
    Json json{{"name", work.name},  {"thread", work.thread}, {"state", name_of(work.state)},
              {"file", work.file},  {"line", work.line},     {"function", work.function},
              {"count", work.count}};
    if (work.is_guess) json["evidence"] = evidence(false);
    return json;
  };
  const auto of_stream = [&](const Pending::Stream& stream) -> Json {
    return {{"name", stream.name}, {"kind", stream.kind}, {"work", array_of(stream.work, of_work)}};
  };
  return {{"threads", array_of(pending.threads, of_thread)},
          {"streams", array_of(pending.streams, of_stream)}};
}

}  // namespace

Json names_of(const std::vector<Cause>& causes) {
  return array_of(causes, [](Cause cause) { return name_of(cause); });
}

Json of_stack(const Stack& stack) {
  return array_of(stack, [](const StackFrame& frame) -> Json {
    return {{"function", frame.function},
            {"file", frame.file},
            {"line", frame.line},
            {"python", frame.is_python},
            {"user", frame.is_users}};
  });
}

Json of_diagnosis(const Finding& finding) {
  Json json{{"causes", names_of(finding.causes)},
            {"cycle", array_of(finding.cycle, [](const Edge& edge) { return json_of(edge); })},
            {"fixes", array_of(finding.fixes, [](const Fix& fix) { return fix.advice; })}};
  if (!finding.reason.empty()) json["reason"] = finding.reason;
  if (finding.pending) json["pending"] = json_of(*finding.pending);
  return json;
}

}  // namespace streamjam::json
