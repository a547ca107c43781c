#pragma once

#include "host/analysis/predict/dependencies.hpp"
#include "tests/watch/trace_json.hpp"

// Dependencies as JSON, so that prediction on those from a GPU can be tested anywhere.
namespace streamjam::watched {

inline void to_json(nlohmann::json& json, const Dependency::Held& held) {
  json = held.taken == no_id ? nlohmann::json(0) : nlohmann::json{held.taken, held.has_waited};
}

inline void from_json(const nlohmann::json& json, Dependency::Held& held) {
  held = json.is_array() ? Dependency::Held{json.at(0), json.at(1)} : Dependency::Held();
}

inline auto fields_of_dependency(auto& step) {
  return std::tie(step.time, step.object, step.serial, step.site, step.thread, step.stream, step.domain,
                  step.kind, step.wait, step.call, step.can_block, step.is_private, step.has_gil,
                  step.has_unsynced_callback, step.queuer, step.queued_at, step.queued, step.held,
                  step.recent);
}

inline void to_json(nlohmann::json& json, const Dependency& step) {
  std::apply([&](const auto&... fields) { (json.push_back(fields), ...); }, fields_of_dependency(step));
}

inline void from_json(const nlohmann::json& json, Dependency& step) {
  std::size_t next = 0;
  std::apply([&](auto&... fields) { (json.at(next++).get_to(fields), ...); }, fields_of_dependency(step));
}

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Dependencies, all, streams, globals, life_locks)

}  // namespace streamjam::watched
