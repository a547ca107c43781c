#include "host/analysis/record/read_script.hpp"

#include <algorithm>

#include "common/driver/call_table.hpp"
#include "host/analysis/record/ordered_events.hpp"
#include "host/analysis/record/wake_reader.hpp"

namespace streamjam::watched {
namespace {

using Signal = Script::Signal;

/// Whether a scenario has a verb for it.
bool has_verb(const Entry& call) {
  const CallRole role = row_of(call.call).role;
  return call.is_work || role == CallRole::syncs || role == CallRole::polls ||
         role == CallRole::frees_memory || role == CallRole::sets_limit;
}

class ScriptReader {
 public:
  ScriptReader(const Observation& observation, const Finding& finding, Id domain)
      : observation_(observation), finding_(finding), domain_(domain) {
    for (const auto& stream : observation.streams) {
      for (const Entry& work : stream.work) {
        if (is_hang(finding.verdict)) pending_.insert(key_of(work));
      }
    }
  }

  Script read(const History& history) && {
    for (const TimedEvent& timed : ordered_events(history, observation_, is_hang(finding_.verdict)))
      read_event(timed);
    if (is_hang(finding_.verdict)) read_hang();
    for (Index actor = 0; actor < script_.actors.size(); ++actor) end(actor);
    let_stuck_actors_wake_each_other();
    locks_.finish();
    return std::move(script_);
  }

 private:
  Index new_thread(Id thread) {
    script_.actors.push_back({.thread = thread, .party = observation_.streams.size() + script_.actors.size()});
    return threads_[thread] = script_.actors.size() - 1;
  }

  /// no_index for the driver's own threads, and for a callback whose call is not in the script.
  Index actor_of(Id thread, Stamp callback) {
    if (callback != 0) return callbacks_.contains(callback) ? callbacks_[callback] : no_index;
    if (observation_.threads[thread].is_helper) return no_index;
    return threads_.contains(thread) ? threads_[thread] : new_thread(thread);
  }

  void read_event(const TimedEvent& timed) {
    const Event& event = timed.event;
    const Index actor = actor_of(event.thread, event.callback);
    if (actor == no_index) return;
    switch (event.kind) {
      case EventKind::call:
        if (!event.has_failed) add_call(actor, event.call, timed.time, false);
        break;
      case EventKind::lock:
        wakes_.before_lock(actor, event);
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

  void add_call(Index actor, const Entry& call, Stamp time, bool is_stuck) {
    if (!has_verb(call) || call.domain != domain_ || script_.actors[actor].is_callback()) return;
    // A wait for an event applies to the latest record, so it must stay behind one that another thread made.
    const bool awaits_event = call.is_work ? call.kind == WorkKind::wait_event : call.record != 0;
    if (awaits_event && records_.contains(call.object))
      script_.add(actor, {Script::Action::await, records_[call.object], time, call.site});
    script_.add(actor, {Script::Action::call, script_.calls.size(), time, call.site, is_stuck});
    script_.calls.push_back({.entry = call, .is_pending = is_stuck || pending_.contains(key_of(call))});
    if (call.is_work && call.kind == WorkKind::record) {
      records_[call.object] =
          script_.add_signal(actor, {.kind = Signal::Kind::event_recorded, .object = call.object}, time, call.site);
    }
    if (call.is_work && call.kind == WorkKind::callback) {
      script_.calls.back().callback = callbacks_[call.entered] = script_.actors.size();
      script_.actors.push_back({.queued_by = script_.calls.size() - 1, .party = call.stream});
    }
  }

  void read_new_thread(Index maker, const Event& event) {
    if (event.object >= observation_.threads.size()) return;
    const auto thread = static_cast<Id>(event.object);
    if (threads_.contains(thread)) script_.actors[threads_[thread]].thread = no_id;
    const Index made = new_thread(thread);
    const Index signal =
        script_.add_signal(maker, {.kind = Signal::Kind::thread_start, .object = made}, event.began, event.site);
    script_.add(made, {Script::Action::await, signal, event.began, event.site});
  }

  /// The C library gives the handle of an ended thread to a new one, so the latest thread is meant.
  Index joined_by(const Event& join) {
    for (Index actor = script_.actors.size(); actor-- > 0;) {
      const Script::Actor& other = script_.actors[actor];
      if (other.thread != no_id && observation_.threads[other.thread].handle == join.object) return actor;
    }
    return no_index;
  }

  void read_wait(Index actor, const TimedEvent& timed) {
    const Event& event = timed.event;
    if (timed.is_start_of_wait) {
      wakes_.begin_wait(actor, event);
    } else if (event.wait == WaitKind::join) {
      if (!event.has_deadline) add_join(actor, event, false);
    } else if (row_of(event.wait).ender != Ender::outside) {
      wakes_.end_wait(actor, event);
    }
  }

  void add_join(Index actor, const Event& join, bool is_stuck) {
    const Index joined = joined_by(join);
    if (joined == no_index || joined == actor || ends_.contains(joined)) return;
    ends_[joined] = {Script::Action::set, script_.signals.size(), join.ended};
    script_.add(actor, {Script::Action::await, script_.signals.size(), join.ended, join.site, is_stuck});
    script_.signals.push_back({.kind = Signal::Kind::thread_end, .object = joined});
  }

  /// The thread's present wait, as if it ended now.
  [[nodiscard]] Event wait_of(const Observation::Thread& thread) const {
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

  void read_hang() {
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

  void add_holds(Index actor, const Observation::Thread& thread) {
    for (const auto& hold : thread.holds) {
      locks_.hold_at_hang(actor,
                          {.kind = EventKind::wait, .site = hold.site, .object = hold.object, .ended = observation_.now},
                          hold.is_shared);
    }
    const Observation::Wait& wait = thread.wait;
    if (!thread.is_waiting(observation_.now) || wait.holder == no_id) return;
    const Observation::Thread& holder = observation_.threads[wait.holder];
    Event taking = wait_of(thread);
    taking.site = no_id;
    if (const Index other = actor_of(wait.holder, holder.callback); other != no_index && other != actor)
      locks_.hold_at_hang(other, taking, false);
  }

  void add_stuck_wait(Index actor, const Observation::Thread& thread) {
    const Event wait = wait_of(thread);
    const Ender ender = row_of(wait.wait).ender;
    // Python's events and queues are locks that their waiter has taken once already.
    const bool is_python_event =
        wait.wait == WaitKind::python_lock &&
        (thread.wait.holder == no_id || &observation_.threads[thread.wait.holder] == &thread);
    if (wait.wait == WaitKind::condition) {
      wakes_.begin_wait(actor, wait);
      if (!wait.has_deadline && !wakes_.was_woken(wait)) add_missing_wake(actor, thread);
      wakes_.end_wait(actor, wait);
    } else if (wait.has_deadline || ender == Ender::outside || thread.wait.is_shared) {
      return;
    } else if (wait.wait == WaitKind::join) {
      add_join(actor, wait, true);
    } else if (ender == Ender::holder && !is_python_event) {
      locks_.wait_at_hang(actor, wait);
    } else {
      add_missing_wake(actor, thread);
    }
  }

  [[nodiscard]] bool lacks_a_signal() const {
    return std::ranges::count(finding_.causes, Cause::missing_signal) > 0;
  }

  void add_missing_wake(Index actor, const Observation::Thread& thread) {
    const bool is_joined = std::ranges::any_of(observation_.threads, [&](const Observation::Thread& other) {
      return other.wait.since != 0 && other.wait.kind == WaitKind::join && other.wait.object == thread.handle;
    });
    const bool holds_a_lock = std::ranges::any_of(locks_.held_by(actor), [&](const LockReader::Held& held) {
      return script_.sections[held.section].is_open;
    });
    // An idle worker holds nobody up, so it may as well end.
    if (!lacks_a_signal() && !is_joined && !holds_a_lock && thread.callback == 0) return;
    missing_.emplace_back(actor, script_.signals.size());
    script_.add(actor, {Script::Action::await, script_.signals.size(), observation_.now, thread.wait.site, true});
    script_.signals.push_back({Signal::Kind::missing_wake, thread.wait.kind, thread.wait.object});
  }

  void end(Index actor) {
    const Id thread = script_.actors[actor].thread;
    const bool has_ended = thread != no_id && observation_.threads[thread].id == 0;
    locks_.end(actor, observation_.now, has_ended && is_hang(finding_.verdict));
    if (ends_.contains(actor)) script_.add(actor, ends_[actor]);
  }

  /// Nothing shows who would have given a wake-up that never came. As in the diagnosis, any thread could have,
  /// once it had got past its own wait. If the cause is that none would, nothing sets the signal.
  void let_stuck_actors_wake_each_other() {
    if (lacks_a_signal()) return;
    for (Index actor = 0; actor < script_.actors.size(); ++actor) {
      if (std::ranges::none_of(script_.actors[actor].steps, &Script::Step::is_stuck)) continue;
      for (const auto& [waiter, signal] : missing_) {
        if (waiter != actor) script_.add(actor, {Script::Action::set, signal, observation_.now});
      }
    }
  }

  const Observation& observation_;
  const Finding& finding_;
  Id domain_;
  Script script_;
  LockReader locks_{script_};
  WakeReader wakes_{script_, locks_};
  std::set<std::pair<Stamp, Id>> pending_;
  /// Actors, by a thread's place in the observation, and by when a callback's call entered.
  std::map<Id, Index> threads_;
  std::map<Stamp, Index> callbacks_;
  /// By event: the signal of its latest record.
  std::map<std::uint64_t, Index> records_;
  /// The last step of each actor that is joined.
  std::map<Index, Script::Step> ends_;
  /// Each actor whose wake-up never came, with that signal.
  std::vector<std::pair<Index, Index>> missing_;
};

}  // namespace

Script read_script(const History& history, const Observation& observation, const Finding& finding, Id domain) {
  return ScriptReader(observation, finding, domain).read(history);
}

}  // namespace streamjam::watched
