#pragma once

#include <nlohmann/json.hpp>

#include "host/watch/observation.hpp"

// Observations as JSON, so that those made on a GPU can be diagnosed anywhere.
namespace streamjam::watched {

/// As a list, since there are thousands.
inline auto fields_of(auto& entry) {
  return std::tie(entry.entered, entry.returned, entry.record, entry.object, entry.shape.grid,
                  entry.shape.block, entry.shape.shared, entry.site, entry.kernel, entry.thread, entry.stream,
                  entry.domain, entry.call, entry.is_work, entry.kind, entry.direction, entry.is_pageable,
                  entry.is_poll);
}

inline void to_json(nlohmann::json& json, const Entry& entry) {
  std::apply([&](const auto&... fields) { (json.push_back(fields), ...); }, fields_of(entry));
}

inline void from_json(const nlohmann::json& json, Entry& entry) {
  std::size_t next = 0;
  std::apply([&](auto&... fields) { (json.at(next++).get_to(fields), ...); }, fields_of(entry));
}

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(MutexWait, since, address, owner, site)
// NOLINTNEXTLINE(misc-const-correctness)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(StreamFacts, number, site, thread, domain, priority, kind,
                                                is_green, finished_until, busy_at, callback_started,
                                                callback_finished, callback_returned)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Location, call, file, line, function)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Observation::Thread, id, name, calls, mutex, callback)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Observation::Stream, facts, work)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Observation::Kernel, name, has_ended_before)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Observation, now, asked, threads, streams, kernels, locations)

}  // namespace streamjam::watched
