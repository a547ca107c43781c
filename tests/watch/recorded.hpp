#pragma once

#include "host/analysis/program/completion.hpp"
#include "host/analysis/program/hangs.hpp"
#include "host/trace/history.hpp"
#include "tests/watch/trace_json.hpp"
#include "tests/watch/watching.hpp"

namespace streamjam::testing {

/// A file in tests/watch/traces.
struct Recorded {
  explicit Recorded(const std::string& name) {
    const json trace =
        json::parse(std::ifstream(fs::path(STREAMJAM_SOURCE_DIR) / "tests/watch/traces" / (name + ".json")));
    trace["observation"].get_to(observation);
    trace["env"].get_to(environment);
    if (trace.contains("history")) trace["history"].get_to(history.events);
  }

  [[nodiscard]] ProcessReport report() const {
    const Rules rules(h100(), environment);
    auto hang = watched::find_cycle(observation, rules);
    if (!hang) hang = watched::find_stall(observation, rules, observation.now);
    ProcessReport report{
        .program = "app", .environment = environment, .finding = hang.value_or(watched::Hang()).finding};
    watched::complete(report, observation, rules);
    return report;
  }

  watched::Observation observation;
  /// Empty if the file has none.
  watched::History history;
  Environment environment;
};

}  // namespace streamjam::testing
