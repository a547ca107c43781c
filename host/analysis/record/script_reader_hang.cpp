// The part of a ScriptReader that adds what a hang caught the threads in.

#include <algorithm>

#include "host/analysis/program/wait_words.hpp"
#include "host/analysis/record/script_reader.hpp"

namespace streamjam::watched {

/// Python's events and queues are locks that a waiter has taken once already.
bool ScriptReader::waits_for_python_event(const Observation::Thread& thread) const {
  const Observation::Wait& wait = thread.wait;
  if (wait.kind != WaitKind::python_lock) return false;
  if (wait.holder == no_id) return true;
  const Observation::Wait& holders = observation_.threads[wait.holder].wait;
  return holders.since != 0 && holders.object == wait.object;
}

Event ScriptReader::wait_of(const Observation::Thread& thread) const {
  const Observation::Wait& wait = thread.wait;
  return {.kind = EventKind::wait,
          .wait = wait.kind,
          .has_deadline = wait.has_deadline,
          .site = wait.site,
          .object = wait.object,
          .partner = wait.partner,
          .began = wait.since,
          .ended = observation_.now};
}

void ScriptReader::read_hang() {
  std::vector<std::pair<Index, const Observation::Thread*>> actors;
  for (Id index = 0; index < observation_.threads.size(); ++index) {
    const Observation::Thread& thread = observation_.threads[index];
    if (const Index actor = actor_of(index, thread.callback); actor != no_index)
      actors.emplace_back(actor, &thread);
  }
  for (const auto& [actor, thread] : actors) add_holds(actor, *thread);
  for (const auto& [actor, thread] : actors) {
    if (thread->is_waiting(observation_.now)) {
      add_stuck_wait(actor, *thread);
    } else if (const Entry* call = thread->open_call(observation_.now)) {
      add_call(actor, *call, observation_.now, true);
    }
  }
}

void ScriptReader::add_holds(Index actor, const Observation::Thread& thread) {
  for (const auto& hold : thread.holds) {
    locks_.hold_at_hang(
        actor, {.kind = EventKind::wait, .site = hold.site, .object = hold.object, .ended = observation_.now},
        hold.is_shared);
  }
  const Observation::Wait& wait = thread.wait;
  if (!thread.is_waiting(observation_.now) || wait.holder == no_id || waits_for_python_event(thread)) return;
  const Observation::Thread& holder = observation_.threads[wait.holder];
  Event taking = wait_of(thread);
  taking.site = no_id;
  if (const Index other = actor_of(wait.holder, holder.callback); other != no_index && other != actor)
    locks_.hold_at_hang(other, taking, false);
}

void ScriptReader::add_stuck_wait(Index actor, const Observation::Thread& thread) {
  const Event wait = wait_of(thread);
  const Ender ender = row_of(wait.wait).ender;
  if (wait.wait == WaitKind::condition) {
    wakes_.begin_wait(actor, wait);
    if (!wait.has_deadline && !wakes_.was_woken(wait)) add_missing_wake(actor, thread);
    wakes_.end_wait(actor, wait);
  } else if (wait.has_deadline || ender == Ender::outside || thread.wait.is_shared) {
    return;
  } else if (wait.wait == WaitKind::join) {
    add_join(actor, wait, true);
  } else if (thread.wait.holder != no_id && is_joining(thread, observation_)) {
    Event join = wait;
    join.object = observation_.threads[thread.wait.holder].handle;
    add_join(actor, join, true);
  } else if (ender == Ender::holder && !waits_for_python_event(thread)) {
    locks_.wait_at_hang(actor, wait);
  } else {
    add_missing_wake(actor, thread);
  }
}

bool ScriptReader::lacks_a_signal() const {
  return std::ranges::count(finding_.causes, Cause::missing_signal) > 0;
}

void ScriptReader::add_missing_wake(Index actor, const Observation::Thread& thread) {
  const bool is_joined = std::ranges::any_of(observation_.threads, [&](const Observation::Thread& other) {
    return other.wait.since != 0 && other.wait.kind == WaitKind::join && other.wait.object == thread.handle;
  });
  const bool holds_a_lock = std::ranges::any_of(locks_.held_by(actor), [&](const LockReader::Held& held) {
    return script_.sections[held.section].is_open;
  });
  // An idle worker holds nobody up, so it may as well end.
  if (!lacks_a_signal() && !is_joined && !holds_a_lock && thread.callback == 0) return;
  missing_.emplace_back(actor, script_.signals.size());
  script_.add(actor,
              {Script::Action::await, script_.signals.size(), observation_.now, thread.wait.site, true});
  script_.signals.push_back({Signal::Kind::missing_wake, thread.wait.kind, thread.wait.object});
}

void ScriptReader::let_stuck_actors_wake_each_other() {
  if (lacks_a_signal()) return;
  for (Index actor = 0; actor < script_.actors.size(); ++actor) {
    if (std::ranges::none_of(script_.actors[actor].steps, &Script::Step::is_stuck)) continue;
    for (const auto& [waiter, signal] : missing_) {
      if (waiter != actor) script_.add(actor, {Script::Action::set, signal, observation_.now});
    }
  }
}

}  // namespace streamjam::watched
