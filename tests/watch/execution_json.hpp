#pragma once

#include <nlohmann/json.hpp>

#include "common/text/enum_names.hpp"
#include "host/analysis/blame/execution.hpp"

// An execution as JSON, for tests/watch/executions. Each record is an array, since there are thousands.
// Stamps count from just before the first step, and no_index is -1.
namespace streamjam::testing {

inline nlohmann::json json_of(const blame::Execution& execution) {
  const Stamp origin = execution.steps.empty() ? 0 : execution.steps.front().begin - 1;
  const auto index = [](Index value) { return static_cast<std::int64_t>(value); };
  const auto name = [](const auto& value) { return value ? name_of(*value) : ""; };
  using Json = nlohmann::json;
  Json all{{"version", 1}, {"names", execution.names}};
  for (const auto& site : execution.sites)
    all["sites"].push_back(
        {site.call, site.file.substr(site.file.rfind('/') + 1), site.line, site.function, site.is_python});
  for (const auto& thread : execution.threads)
    all["threads"].push_back(Json::array({thread.name, thread.process}));
  for (const auto& stream : execution.streams)
    all["streams"].push_back({stream.name, name_of(stream.kind), stream.context});
  for (const auto& step : execution.steps) {
    all["steps"].push_back({step.begin - origin, step.end - step.begin,
                            step.record != 0 ? step.record - origin : 0, step.thread, index(step.site),
                            index(step.stream), step.context, name(step.wait), name_of(step.call),
                            name(step.queued),
                            (step.is_pageable ? 1 : 0) + (step.direction == Direction::to_host ? 2 : 0) +
                                (step.is_poll ? 4 : 0)});
  }
  for (const auto& work : execution.work) {
    all["work"].push_back({work.start - origin, work.end - work.start, work.step, index(work.name),
                           index(work.queue), static_cast<int>(work.share * 10'000), work.device,
                           name_of(work.kind)});
  }
  return all;
}

inline blame::Execution execution_from(const nlohmann::json& all) {
  const auto index = [](const nlohmann::json& value) {
    return static_cast<Index>(value.get<std::int64_t>());
  };
  const auto word = [](const nlohmann::json& value) { return value.get<std::string>(); };
  blame::Execution execution{.names = all.at("names")};
  for (const auto& site : all.at("sites"))
    execution.sites.push_back({site[0], site[1], site[2], site[3], site[4]});
  for (const auto& thread : all.at("threads")) execution.threads.push_back({thread[0], thread[1]});
  for (const auto& stream : all.at("streams"))
    execution.streams.push_back(
        {stream[0], from_name<StreamKind>(word(stream[1])).value_or(StreamKind()), stream[2]});
  for (const auto& step : all.at("steps")) {
    const unsigned flags = step[10];
    execution.steps.push_back({step[0], step[0].get<Stamp>() + step[1].get<Stamp>(), step[2], step[3],
                               index(step[4]), index(step[5]), step[6], from_name<WaitKind>(word(step[7])),
                               from_name<Call>(word(step[8])).value_or(Call()),
                               from_name<WorkKind>(word(step[9])), (flags & 1U) != 0,
                               (flags & 2U) != 0 ? Direction::to_host : Direction::to_device,
                               (flags & 4U) != 0});
  }
  for (const auto& work : all.at("work")) {
    execution.work.push_back({work[0], work[0].get<Stamp>() + work[1].get<Stamp>(), work[2], index(work[3]),
                              index(work[4]), work[5].get<float>() / 10'000, work[6],
                              from_name<WorkKind>(word(work[7])).value_or(WorkKind())});
  }
  return execution;
}

}  // namespace streamjam::testing
