// The part of an Observer that gives names and lines.

#include <algorithm>
#include <span>

#include "common/text/format.hpp"
#include "host/trace/observer.hpp"
#include "host/trace/thread_names.hpp"

namespace streamjam::watched {
namespace {

std::set<Id> sites_in(const Observation& observation) {
  std::set<Id> sites;
  for (const auto& thread : observation.threads) {
    sites.insert(thread.site(observation.now));
    if (thread.serves_program() || !thread.holds.empty()) sites.insert(thread.made_at);
    for (const Entry& entry : thread.calls) sites.insert(entry.site);
  }
  for (const auto& stream : observation.streams) {
    if (!stream.work.empty()) sites.insert(stream.facts.site);
    for (const Entry& entry : stream.work) sites.insert(entry.site);
  }
  for (const Incident& incident : observation.incidents) sites.insert({incident.site, incident.other_site});
  sites.erase(no_id);
  return sites;
}

/// The addresses of all that threads wait on.
std::set<std::uint64_t> awaited_in(const Observation& observation) {
  std::set<std::uint64_t> objects;
  for (const auto& thread : observation.threads) {
    const Observation::Wait& wait = thread.wait;
    if (wait.since == 0 || row_of(wait.kind).ender == Ender::outside) continue;
    objects.insert(wait.object);
    if (wait.kind == WaitKind::condition) objects.insert(wait.partner);
  }
  return objects;
}

}  // namespace

const Location& Observer::locate(Id site) {
  const auto [known, is_new] = locations_.try_emplace(site);
  if (is_new) known->second = symbols_.locate(reader.stack_of(site));
  return known->second;
}

std::string Observer::name_of_variable(std::uint64_t address) {
  const CodeAddress place = reader.code_at(address);
  return place.module.empty() ? "" : symbols_.variable_at(place);
}

void Observer::name_all(Observation& observation) {
  observation.incidents = reader.read_incidents();
  for (auto& incident : observation.incidents) {
    for (Id* thread : {&incident.thread, &incident.other_thread}) {
      if (*thread >= observation.threads.size()) *thread = no_id;
    }
  }
  const Incident* fatal = observation.incident(IncidentKind::fatal_signal);
  const Stamp fresh = fatal != nullptr ? fatal->time : asked_for_stacks_;
  for (Id index = 0; index < std::min<Index>(observation.threads.size(), reader.trace().threads.size());
       ++index) {
    const ThreadRecord& record = reader.trace().threads.records[index];
    if (load(record.seen) >= fresh) observation.threads[index].seen_at = record.seen_at;
  }
  if (fatal != nullptr && fatal->thread != no_id) observation.threads[fatal->thread].seen_at = fatal->site;

  for (const Id site : sites_in(observation)) observation.locations[site] = locate(site);
  for (const auto& stream : observation.streams) {
    for (const Entry& work : stream.work) {
      const auto& functions = reader.gpu_trace()->host_functions;
      if (work.kind == WorkKind::callback && work.object < functions.size() &&
          !observation.host_functions.contains(work.object))
        observation.host_functions[work.object] =
            symbols_.function_at(reader.code_at(functions.records[work.object].code));
    }
  }
  name_threads(observation);
  name_awaited_objects(observation);
}

void Observer::name_threads(Observation& observation) const {
  for (Id index = 0; index < observation.threads.size(); ++index) {
    Observation::Thread& thread = observation.threads[index];
    const Text in_python =
        index < reader.trace().threads.size() ? reader.trace().threads.records[index].python_name : 0;
    const auto in_kernel = has_ended_ || thread.id <= 0 ? "" : name_of_thread(process_, thread.id);
    if (!in_kernel.empty()) thread.name = in_kernel;
    if (in_python != 0) thread.name = reader.text_at(in_python);
  }
  tell_threads_apart(observation, reader.text_at(reader.trace().program), process_, observation.has_waits);
}

void Observer::name_awaited_objects(Observation& observation) {
  const auto awaited = awaited_in(observation);
  const auto mappings = has_ended_ || awaited.empty() ? std::vector<MemoryMapping>() : mappings_of(process_);
  for (const std::uint64_t object : awaited) {
    if (auto name = name_of_variable(object); !name.empty()) observation.variables[object] = std::move(name);
  }
  // These are no sites of the trace, so they are numbered from the other end.
  Id next_site = no_id;
  for (Id index = 0; index < observation.threads.size(); ++index) {
    for (auto& hold : observation.threads[index].holds) {
      if (!awaited.contains(hold.object)) continue;
      hold.site = --next_site;
      observation.locations[hold.site] = locate_hold(index, hold.object, mappings);
    }
  }
}

/// Return addresses after the first are followed only for as long as they are needed, since they may be wrong
/// beyond the standard library's wrappers.
Location Observer::locate_hold(Id thread, std::uint64_t object, const std::vector<MemoryMapping>& mappings) {
  const auto& holds = reader.trace().threads.records[thread].holds;
  const auto* hold = std::ranges::find(holds, object, &Hold::object);
  if (hold == holds.end()) return {};
  CallStack stack;
  for (const std::uint64_t caller : hold->callers) {
    const CodeAddress code = code_at(caller - 1, mappings);
    if (caller == 0 || code.module.empty()) break;
    stack.frames.push_back(code);
    Location location = symbols_.locate(stack);
    if (std::ranges::any_of(location.stack, &StackFrame::is_users)) return location;
  }
  return {};
}

CodeAddress Observer::code_at(std::uint64_t address, const std::vector<MemoryMapping>& mappings) {
  if (CodeAddress known = reader.code_at(address); !known.module.empty()) return known;
  const auto holder = std::ranges::upper_bound(mappings, address, {}, &MemoryMapping::end);
  if (holder == mappings.end() || holder->start > address || !holder->path.starts_with('/')) return {};
  const auto base = symbols_.base_of(holder->path);
  if (!base) return {};
  return {holder->path,
          address - std::ranges::find(mappings, holder->path, &MemoryMapping::path)->start + *base};
}

}  // namespace streamjam::watched
