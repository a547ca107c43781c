#include "host/trace/observation.hpp"

#include <algorithm>
#include <set>

#include "common/text/format.hpp"

namespace streamjam::watched {

const Entry* Observation::Thread::open_call(Stamp at) const {
  constexpr Duration longest_gap_between_polls = std::chrono::milliseconds(250);
  if (id == 0 || calls.empty()) return nullptr;
  const Entry& last = calls.back();
  const bool is_open =
      last.returned == never || (last.is_poll && last.returned + longest_gap_between_polls.count() > at);
  return is_open ? &last : nullptr;
}

bool Observation::Thread::is_waiting(Stamp at) const {
  const bool may_be_between_polls = wait.has_deadline || row_of(wait.kind).ender == Ender::outside;
  return id != 0 && wait.since != 0 && (!may_be_between_polls || open_call(at) == nullptr);
}

Id Observation::Thread::site(Stamp at) const {
  const Entry* call = open_call(at);
  const Id recorded = is_waiting(at) ? wait.site : no_id;
  if (recorded != no_id) return recorded;
  return call != nullptr && !is_waiting(at) ? call->site : seen_at;
}

const Observation::Happening* Observation::incident(IncidentKind kind) const {
  const auto found = std::ranges::find(incidents, kind, &Incident::kind);
  return found != incidents.end() ? &*found : nullptr;
}

Stamp Observation::Thread::waiting_since(Stamp at) const {
  if (is_waiting(at)) return wait.since;
  const Entry* call = open_call(at);
  return call != nullptr ? call->entered : never;
}

const Location& Observation::location_of(Id site) const {
  static const Location unknown{.call = "a CUDA call"};
  const auto found = locations.find(site);
  return found == locations.end() ? unknown : found->second;
}

std::string Observation::name_of_work(const Entry& work) const {
  switch (work.kind) {
    case WorkKind::kernel:
      if (work.call == Call::graph_launch)
        return running_of(work) != nullptr ? running_of(work)->kernel.name : "graph";
      return kernels.contains(work.kernel) ? kernels.at(work.kernel).name : "with no name";
    case WorkKind::copy: return std::string(name_of(work.direction));
    case WorkKind::record:
    case WorkKind::wait_event: return text("#{}", work.object);
    case WorkKind::memset:
    case WorkKind::wait_value:
    case WorkKind::write_value:
    case WorkKind::callback: break;
  }
  return text("{:#x}", work.object);
}

std::string Observation::name_of_stream(Id stream) const {
  const StreamFacts& facts = streams[stream].facts;
  if (facts.thread != no_id) return "per-thread of " + threads[facts.thread].name;
  if (facts.number > 0) return text("#{}", facts.number);
  if (facts.is_green) return "default, in a green context";
  return facts.kind == StreamKind::legacy ? "legacy" : "(unknown)";
}

const Observation::Running* Observation::running_of(const Entry& launch) const {
  if (!running) return nullptr;
  const auto found = std::ranges::find(*running, launch.entered, &Running::launch);
  return found != running->end() ? &*found : nullptr;
}

std::vector<Id> Observation::active_domains() const {
  std::set<Id> domains;
  for (const Stream& stream : streams) {
    if (!stream.work.empty()) domains.insert(stream.facts.domain);
  }
  for (const Thread& thread : threads) {
    if (const Entry* call = thread.open_call(now)) domains.insert(call->domain);
  }
  if (domains.empty()) domains.insert(0);
  return {domains.begin(), domains.end()};
}

}  // namespace streamjam::watched
