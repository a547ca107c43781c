#include "host/analysis/record/script_reader.hpp"

#include "common/driver/call_table.hpp"

namespace streamjam::watched {
namespace {

/// Whether a scenario has a verb for it.
bool has_verb(const Entry& call) {
  const CallRole role = row_of(call.call).role;
  return call.is_work || role == CallRole::syncs || role == CallRole::polls ||
         role == CallRole::frees_memory || role == CallRole::sets_limit;
}

}  // namespace

ScriptReader::ScriptReader(const Observation& observation, const Finding& finding, Id domain)
    : observation_(observation), finding_(finding), domain_(domain) {
  for (const auto& stream : observation.streams) {
    for (const Entry& work : stream.work) {
      if (is_hang(finding.verdict)) pending_.insert(key_of(work));
    }
  }
}

Script ScriptReader::read(const History& history) && {
  for (const TimedEvent& timed : ordered_events(history, observation_, is_hang(finding_.verdict)))
    read_event(timed);
  if (is_hang(finding_.verdict)) read_hang();
  for (Index actor = 0; actor < script_.actors.size(); ++actor) end(actor);
  let_stuck_actors_wake_each_other();
  locks_.finish();
  return std::move(script_);
}

Index ScriptReader::new_thread(Id thread) {
  script_.actors.push_back({.thread = thread, .party = observation_.streams.size() + script_.actors.size()});
  return threads_[thread] = script_.actors.size() - 1;
}

Index ScriptReader::actor_of(Id thread, Stamp callback) {
  if (callback != 0) return callbacks_.contains(callback) ? callbacks_[callback] : no_index;
  if (observation_.threads[thread].is_helper) return no_index;
  return threads_.contains(thread) ? threads_[thread] : new_thread(thread);
}

void ScriptReader::read_event(const TimedEvent& timed) {
  const Event& event = timed.event;
  const Index actor = actor_of(event.thread, event.callback);
  if (actor == no_index) return;
  switch (event.kind) {
    case EventKind::call:
      if (!event.has_failed) add_call(actor, event.call, timed.time, false);
      break;
    case EventKind::lock:
      await_peers_of(wakes_.before_lock(actor, event), actor, event);
      locks_.lock(actor, event);
      break;
    case EventKind::unlock:
      if (!locks_.unlock(actor, event)) wakes_.wake(actor, event);
      break;
    case EventKind::wait: read_wait(actor, timed); break;
    case EventKind::wake: wakes_.wake(actor, event); break;
    case EventKind::new_thread: read_new_thread(actor, event); break;
    case EventKind::callback: break;
  }
}

void ScriptReader::add_call(Index actor, const Entry& call, Stamp time, bool is_stuck) {
  if (!has_verb(call) || call.domain != domain_ || script_.actors[actor].is_callback()) return;
  // A wait for an event applies to the latest record, so it must stay behind one that another thread made.
  const bool awaits_event = call.is_work ? call.kind == WorkKind::wait_event : call.record != 0;
  if (awaits_event && records_.contains(call.object))
    script_.add(actor, {Script::Action::await, records_[call.object], time, call.site});
  script_.add(actor, {Script::Action::call, script_.calls.size(), time, call.site, is_stuck});
  script_.calls.push_back({.entry = call, .is_pending = is_stuck || pending_.contains(key_of(call))});
  if (call.is_work && call.kind == WorkKind::record) {
    records_[call.object] = script_.add_signal(
        actor, {.kind = Signal::Kind::event_recorded, .object = call.object}, time, call.site);
  }
  if (call.is_work && call.kind == WorkKind::callback) {
    script_.calls.back().callback = callbacks_[call.entered] = script_.actors.size();
    script_.actors.push_back({.queued_by = script_.calls.size() - 1, .party = call.stream});
  }
}

void ScriptReader::read_new_thread(Index maker, const Event& event) {
  if (event.object >= observation_.threads.size()) return;
  const auto thread = static_cast<Id>(event.object);
  if (threads_.contains(thread)) script_.actors[threads_[thread]].thread = no_id;
  const Index made = new_thread(thread);
  const Index signal = script_.add_signal(maker, {.kind = Signal::Kind::thread_start, .object = made},
                                          event.began, event.site);
  script_.add(made, {Script::Action::await, signal, event.began, event.site});
}

Index ScriptReader::joined_by(const Event& join) {
  Index latest = no_index;
  for (const auto& [thread, actor] : threads_) {
    if (observation_.threads[thread].handle == join.object && (latest == no_index || actor > latest))
      latest = actor;
  }
  return latest;
}

void ScriptReader::read_wait(Index actor, const TimedEvent& timed) {
  const Event& event = timed.event;
  if (timed.is_start_of_wait) {
    wakes_.begin_wait(actor, event);
  } else if (event.wait == WaitKind::join) {
    if (!event.has_deadline) add_join(actor, event, false);
  } else if (row_of(event.wait).ender != Ender::outside) {
    await_peers_of(wakes_.end_wait(actor, event), actor, event);
  }
}

void ScriptReader::add_join(Index actor, const Event& join, bool is_stuck) {
  const Index joined = joined_by(join);
  if (joined == no_index || joined == actor || ends_.contains(joined)) return;
  ends_[joined] = {Script::Action::set, script_.signals.size(), join.ended};
  script_.add(actor, {Script::Action::await, script_.signals.size(), join.ended, join.site, is_stuck});
  script_.signals.push_back({.kind = Signal::Kind::thread_end, .object = joined});
}

void ScriptReader::end(Index actor) {
  const Id thread = script_.actors[actor].thread;
  const bool has_ended = thread != no_id && observation_.threads[thread].id == 0;
  locks_.end(actor, observation_.now, has_ended && is_hang(finding_.verdict));
  if (ends_.contains(actor)) script_.add(actor, ends_[actor]);
}

/// A future that is ready makes no wait. So a thread that has waited for one worker of a pool may have taken
/// the other workers' results unseen, and it is put behind all that they have done so far.
void ScriptReader::await_peers_of(Index waker, Index actor, const Event& wait) {
  constexpr Index largest_pool = 64;
  const auto made_at = [&](Index other) {
    const Id thread = script_.actors[other].thread;
    return thread != no_id ? observation_.threads[thread].made_at : no_id;
  };
  const Id pool = waker != no_index ? made_at(waker) : no_id;
  if (pool == no_id || pool == made_at(actor) || script_.actors[actor].is_callback() ||
      !locks_.held_by(actor).empty())
    return;
  Index count = 0;
  for (auto peer = threads_.rbegin(); peer != threads_.rend() && count < largest_pool; ++peer) {
    if (peer->second == waker || made_at(peer->second) != pool || ends_.contains(peer->second)) continue;
    ++count;
    const Index signal =
        script_.add_signal(peer->second, {.kind = Signal::Kind::guessed_order}, wait.ended, no_id);
    script_.add(actor, {Script::Action::await, signal, wait.ended, wait.site});
  }
}

}  // namespace streamjam::watched
