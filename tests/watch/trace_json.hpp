#pragma once

#include <nlohmann/json.hpp>

#include <concepts>
#include <stdexcept>
#include <string>

#include "host/trace/observation.hpp"

// Observations as JSON, so that those made on a GPU can be diagnosed anywhere.
namespace streamjam::watched {

template <typename Enum>
concept StoredByName =
    std::same_as<Enum, Call> || std::same_as<Enum, WorkKind> || std::same_as<Enum, Direction> ||
    std::same_as<Enum, StreamKind> || std::same_as<Enum, WaitKind> || std::same_as<Enum, IncidentKind> ||
    std::same_as<Enum, DependencyKind> || std::same_as<Enum, EventKind>;

}  // namespace streamjam::watched

/// Enums are stored by name, so that a recording stays valid when an enum gains a value or changes its order.
template <streamjam::watched::StoredByName Enum>
struct nlohmann::adl_serializer<Enum, void> {
  static void to_json(nlohmann::json& stored, Enum value) { stored = std::string(name_of(value)); }
  static void from_json(const nlohmann::json& stored, Enum& value) {
    const auto named = streamjam::from_name<Enum>(stored.get<std::string>());
    if (!named) throw std::invalid_argument("a recorded trace has the unknown name " + stored.dump());
    value = *named;
  }
};

namespace streamjam {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(StackFrame, function, file, line, is_python, is_users)

}  // namespace streamjam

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

inline auto fields_of_event(auto& event) {
  return std::tie(event.kind, event.wait, event.has_deadline, event.has_failed, event.thread, event.site,
                  event.object, event.partner, event.began, event.ended, event.callback);
}

/// Its call comes last, if it has one.
inline void to_json(nlohmann::json& json, const Event& event) {
  std::apply([&](const auto&... fields) { (json.push_back(fields), ...); }, fields_of_event(event));
  if (event.call.entered != 0) json.push_back(event.call);
}

inline void from_json(const nlohmann::json& json, Event& event) {
  std::size_t next = 0;
  std::apply([&](auto&... fields) { (json.at(next++).get_to(fields), ...); }, fields_of_event(event));
  if (next < json.size()) json.at(next).get_to(event.call);
}

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(StreamFacts, number, site, thread, domain, device, priority, kind,
                                   is_green, finished_until, busy_at, callback_started, callback_finished,
                                   callback_returned)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Location, call, file, line, function, stack)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Observation::Wait, since, object, partner, site, kind, has_deadline,
                                   holder, is_shared)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Observation::HeldLock, object, is_shared, site)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Observation::Thread, id, handle, name, is_helper, calls, wait, holds,
                                   callback, made_at, seen_at)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Observation::Happening, kind, site, other_site, other_thread, number,
                                   thread, time, count, error_name)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Observation::Stream, facts, work)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Observation::Kernel, name, has_ended_before)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Observation, now, asked, threads, streams, kernels, has_waits, is_forked,
                                   launches, incidents, locations, variables, host_functions)

}  // namespace streamjam::watched
