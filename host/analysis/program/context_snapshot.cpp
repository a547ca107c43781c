#include "host/analysis/program/context_snapshot.hpp"

#include <algorithm>
#include <set>
#include <span>

#include "common/text/format.hpp"
#include "host/analysis/program/thread_list.hpp"
#include "host/analysis/program/wait_words.hpp"

namespace streamjam::watched {
namespace {

using Activity = Snapshot::Activity;
using Progress = Snapshot::Progress;

/// A launch queue holds only so much, so all before that has finished, but for the one that is running.
std::span<const Entry> within_launch_queue(const std::vector<Entry>& work, const Rules& rules) {
  std::uint64_t later_kernels = 0;
  for (Index index = work.size(); index-- > 0;) {
    if (work[index].kind == WorkKind::kernel && rules.overfills_queue({.launches = later_kernels++}))
      return std::span(work).subspan(index + 1);
  }
  return work;
}

/// The work of other GPUs that this one's waits for through events: in each such stream, all up to the last
/// record that is waited for.
std::map<Id, std::span<const Entry>> awaited_elsewhere(const Observation& observation, Id domain) {
  std::set<Stamp> records;
  const auto note_waits = [&](std::span<const Entry> work) {
    for (const Entry& entry : work) {
      if (entry.kind == WorkKind::wait_event) records.insert(entry.record);
    }
  };
  for (const auto& stream : observation.streams) {
    if (stream.facts.domain == domain) note_waits(stream.work);
  }
  std::map<Id, std::span<const Entry>> awaited;
  for (std::size_t known = 0; std::exchange(known, records.size()) != records.size();) {
    for (const auto& stream : observation.streams) {
      if (stream.facts.domain == domain) continue;
      const auto last =
          std::ranges::find_if(stream.work.rbegin(), stream.work.rend(), [&](const Entry& entry) {
            return entry.kind == WorkKind::record && records.contains(entry.returned);
          });
      if (last != stream.work.rend()) note_waits(awaited[last->stream] = {stream.work.begin(), last.base()});
    }
  }
  return awaited;
}

/// The user's native function that the innermost Python frame called, or "".
std::string_view called_from_python(const Location& location) {
  const Stack& stack = location.stack;
  const auto python = std::ranges::find_if(stack, &StackFrame::is_python);
  if (python == stack.end()) return {};
  const auto called = std::find_if(
      std::make_reverse_iterator(python), stack.rend(),
      [](const StackFrame& frame) { return frame.is_users && !frame.function.starts_with("0x"); });
  return called != stack.rend() ? called->function : location.call;
}

}  // namespace

ContextSnapshot::ContextSnapshot(const Observation& observed, const Rules& driver_rules, Id domain,
                                 Duration dwell, Stamp given_up)
    : observation(observed),
      rules(driver_rules),
      host_waits(observed, dwell),
      streams{no_id},
      domain_(domain),
      dwell_(dwell) {
  snapshot.streams.push_back({.traits = {.kind = StreamKind::non_blocking}});
  std::map<std::pair<Id, Id>, std::vector<const Entry*>> lanes;
  for (const auto& stream : observation.streams) {
    if (stream.facts.domain != domain) continue;
    for (const Entry& entry : within_launch_queue(stream.work, rules))
      lanes[{entry.stream, entry.thread}].push_back(&entry);
  }
  for (const auto& [stream, work] : awaited_elsewhere(observation, domain)) {
    for (const Entry& entry : work) lanes[{stream, entry.thread}].push_back(&entry);
  }
  for (Id thread = 0; thread < observation.threads.size(); ++thread) {
    if (observation.threads[thread].serves_program()) actor_at(thread);
    const Entry* call = blocked_call(thread);
    if (call == nullptr || !call->is_work) continue;
    // The call may have returned between the reading of the threads and that of the streams.
    auto& lane = lanes[{call->stream, thread}];
    if (lane.empty() || lane.back()->entered < call->entered) lane.push_back(call);
  }
  for (const auto& [key, lane] : lanes) add_lane(lane);

  for (Id thread = 0; thread < observation.threads.size(); ++thread) {
    if (!observation.threads[thread].serves_program()) continue;
    if (host_waits.of[thread].is_waiting) {
      describe_host_wait(thread, given_up);
    } else if (const Entry* call = blocked_call(thread)) {
      describe_call(thread, *call);
    }
    describe_callback(thread);
  }
}

std::string_view ContextSnapshot::keep(std::string text) {
  if (texts_.empty() || texts_.back() != text) texts_.push_back(std::move(text));
  return texts_.back();
}

Snapshot::Place ContextSnapshot::place_of(Id site) const {
  const Location& location = observation.location_of(site);
  return {location.file, location.line, location.function};
}

/// Such a call waits for the free's lock, so nothing shows whether it has a reason of its own to wait.
bool ContextSnapshot::is_behind_a_free(const Entry& entry) const {
  return std::ranges::any_of(observation.threads, [&](const Observation::Thread& thread) {
    const Entry* call = thread.open_call(observation.now);
    return call != nullptr && call->entered < entry.entered && call->domain == entry.domain &&
           row_of(call->call).role == CallRole::frees_memory && rules.of(call->call).holds != Lock::none;
  });
}

/// The trace marks every first launch. What that waits for depends on how the driver loads kernels, and on
/// whether the call has returned.
Call ContextSnapshot::call_of(const Entry& entry) const {
  if (entry.is_poll) return entry.stream != no_id ? Call::stream_sync : Call::event_sync;
  const bool has_returned = entry.returned != never;
  const bool is_first_launch = entry.call == Call::function_load || entry.call == Call::stack_growth;
  if (is_first_launch && !has_returned && is_behind_a_free(entry)) return Call::launch;
  if (entry.call == Call::function_load && !rules.loads_eagerly())
    return has_returned ? Call::function_load : Call::module_load;
  if (is_first_launch)
    return has_returned || rules.blocks_after_launch(Call::launch) ? Call::launch : Call::stack_growth;
  const bool is_legacy = entry.is_work && observation.streams[entry.stream].facts.kind == StreamKind::legacy;
  return entry.call == Call::copy && is_legacy ? Call::legacy_copy : entry.call;
}

const Entry* ContextSnapshot::blocked_call(Id thread) const {
  const Entry* call = observation.threads[thread].open_call(observation.now);
  const bool is_blocked = call != nullptr && call->entered + dwell_.count() <= observation.now;
  return is_blocked && call->domain == domain_ ? call : nullptr;
}

Index ContextSnapshot::stream_at(Id stream) {
  if (stream == no_id) return 0;
  const auto [place, is_new] = stream_places_.try_emplace(stream, streams.size());
  if (!is_new) return place->second;
  const StreamFacts& facts = observation.streams[stream].facts;
  const std::string name = observation.name_of_stream(stream);
  const Location& made = observation.location_of(facts.site);
  const auto origin = text(" ({})", streamjam::place(made.file, made.line));
  streams.push_back(stream);
  // This GPU's legacy stream does not order another's.
  const StreamKind kind = facts.domain == domain_ ? facts.kind : StreamKind::non_blocking;
  snapshot.streams.push_back({keep(name),
                              keep("stream " + name + (made.line > 0 ? origin : "")),
                              {kind, facts.priority, {0, rules.profile().device.sms}}});
  return place->second;
}

Index ContextSnapshot::actor_at(Id thread) {
  const auto [place, is_new] = actor_places_.try_emplace(thread, threads.size());
  if (!is_new) return place->second;
  const Observation::Thread& observed = observation.threads[thread];
  threads.push_back(thread);
  snapshot.actors.push_back({.name = observed.name,
                             .group = keep(text("thread {}'s code", observed.name)),
                             .activity = observed.id == 0 ? Activity::ended : Activity::running,
                             .place = place_of(observed.site(observation.now))});
  snapshot.actors.back().keeps_gil_in =
      called_from_python(observation.location_of(observed.site(observation.now)));
  return place->second;
}

void ContextSnapshot::add_lane(const std::vector<const Entry*>& lane) {
  const Index number = lanes_++;
  const StreamFacts& facts = observation.streams[lane.front()->stream].facts;
  const std::uint64_t threads_per_sm = rules.profile().device.threads_per_sm;
  for (const Entry* entry : lane) {
    Snapshot::Work work{.traits = {.kind = entry->kind,
                                   .transfer = {entry->direction, entry->is_pageable,
                                                entry->call != Call::copy, entry->object}},
                        .name = keep(observation.name_of_work(*entry)),
                        .place = place_of(entry->site),
                        .stream = stream_at(entry->stream),
                        .submitter = actor_at(entry->thread),
                        .lane = number,
                        .call = call_of(*entry),
                        .entered = entry->entered,
                        .returned = entry->returned,
                        // The time of its record tells one event from another.
                        .event = 0,
                        .record = entry->record};
    work.written = work.name;
    // Which SMs a green context has is not known, so its kernels keep the smallest shape. So do those
    // of another GPU.
    if (!facts.is_green && facts.domain == domain_ && entry->shape.grid > 0 && entry->shape.block > 0 &&
        entry->shape.block <= threads_per_sm)
      work.traits.shape = entry->shape;
    if (entry->kind == WorkKind::callback) {
      work.progress = entry->entered == facts.callback_started ? Progress::started : Progress::not_started;
      work.host_function = keep(host_function_of(*entry, observation));
    }
    snapshot.work.push_back(std::move(work));
    entries.push_back(entry);
  }
}

void ContextSnapshot::describe_call(Id thread, const Entry& call) {
  const Index stream = stream_at(call.stream);
  Snapshot::Actor& actor = snapshot.actors[actor_at(thread)];
  actor.activity = Activity::cuda_call;
  actor.turn = actor.entered = call.entered;
  const std::string& function = observation.location_of(call.site).call;
  actor.function = call.is_poll ? keep(function + ", over and over") : function;
  actor.place = place_of(call.site);
  actor.call = call_of(call);
  actor.stream = stream;
  actor.event = 0;
  actor.record = call.record;
  if (const auto own = std::ranges::find(entries, &call); own != entries.end()) {
    actor.work = static_cast<Index>(own - entries.begin());
    actor.subject = snapshot.work[actor.work].name;
  } else if (actor.call == Call::stream_pool_growth) {
    actor.subject = "streams";
  } else if (actor.call == Call::module_load) {
    actor.subject = "functions";
  } else if (row_of(actor.call).role == CallRole::frees_memory &&
             function.find("Free") != std::string::npos) {
    // A reset, an unload and the end of a context block as a free does, and have no such subject.
    actor.subject = "that memory";
  }
  actor.written = actor.subject;
}

Index ContextSnapshot::holder_at(const HostWaits::Blocker& blocker, const Observation::Wait& wait) {
  if (blocker.thread != no_id) return actor_at(blocker.thread);
  threads.push_back(no_id);
  snapshot.actors.push_back(
      {.name = keep(std::to_string(wait.partner)), .activity = Activity::ended, .is_in_parent = true});
  return threads.size() - 1;
}

void ContextSnapshot::describe_host_wait(Id thread, Stamp given_up) {
  const Observation::Thread& observed = observation.threads[thread];
  const HostWaits::OfThread& found = host_waits.of[thread];
  const std::string_view awaited = keep(awaited_by(observed, observation));
  // A callback cannot count on the GPU's progress, since it holds that up.
  const bool may_be_relieved =
      observed.wait.since > given_up &&
      (host_waits.is_anyone_free || (host_waits.awaits_gpu && observed.callback == 0));
  std::vector<Index> needs;
  const auto add = [&](const Snapshot::HostWait& wait) {
    needs.push_back(snapshot.host_waits.size());
    snapshot.host_waits.push_back(wait);
  };
  for (const HostWaits::Blocker& blocker : found.blockers) {
    if (blocker.can_be_relieved && may_be_relieved) continue;
    const bool is_own_object = blocker.kind == observed.wait.kind;
    add({is_joining(observed, observation) ? WaitKind::join : blocker.kind,
         is_own_object ? awaited
                       : keep(lock_in_words(blocker.kind, blocker.object, observation) +
                              " again, to return from its wait"),
         holder_at(blocker, observed.wait), place_of(blocker.taken_at)});
  }
  if (found.ender == Ender::any_thread && !host_waits.is_anyone_free && host_waits.awaits_gpu)
    add({observed.wait.kind, awaited});

  Snapshot::Actor& actor = snapshot.actors[actor_at(thread)];
  actor.activity = Activity::host_wait;
  actor.turn = observed.wait.since;
  actor.function = keep(waiting_function_of(observed, observation));
  actor.subject = awaited;
  actor.host_waits = std::move(needs);
}

void ContextSnapshot::describe_callback(Id thread) {
  const Stamp entered = observation.threads[thread].callback;
  const auto work = std::ranges::find_if(snapshot.work, [&](const Snapshot::Work& item) {
    return item.traits.kind == WorkKind::callback && item.entered == entered && item.has_started();
  });
  if (work == snapshot.work.end()) return;
  Snapshot::Actor& actor = snapshot.actors[actor_at(thread)];
  actor.is_callback = true;
  actor.performs = static_cast<Index>(work - snapshot.work.begin());
  actor.name = observation.threads[threads[work->submitter]].name;
  actor.host_function = work->host_function;
  // A callback that waits for the GIL has not reached the user's code yet.
  const Stack& stack = observation.location_of(observation.threads[thread].site(observation.now)).stack;
  if (std::ranges::none_of(stack, [](const StackFrame& frame) { return frame.is_users && frame.line > 0; }))
    actor.place = work->place;
}

}  // namespace streamjam::watched
