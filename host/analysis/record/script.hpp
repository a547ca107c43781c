#pragma once

#include <vector>

#include "common/finding/host_wait.hpp"
#include "common/watch/entry.hpp"

namespace streamjam::watched {

/// What a process did, in the terms of a scenario: CUDA calls, mutexes, and signals that order one step after
/// another. It has no names or lines yet.
struct Script {
  enum class Action : std::uint8_t { call, lock, unlock, set, await };

  struct Step {
    Action action = Action::call;
    /// By its action, a place in `calls`, `sections` or `signals`.
    Index subject = 0;
    Stamp time = 0;
    Id site = no_id;
    /// The hang caught the thread in this step.
    bool is_stuck = false;
  };

  /// A thread, or one run of a callback.
  struct Actor {
    /// Its place in the observation, or no_id if another thread has that by now. A callback has none.
    Id thread = no_id;
    /// For a callback: the call that queued it.
    Index queued_by = no_index;
    /// Actors of one party never run at the same time. The callbacks of one stream are a party.
    Index party = 0;
    std::vector<Step> steps;

    [[nodiscard]] bool is_callback() const { return queued_by != no_index; }
  };

  struct DriverCall {
    Entry entry;
    /// The actor of the callback that it queued.
    Index callback = no_index;
    /// At the hang, its work was not known to have finished.
    bool is_pending = false;
  };

  struct Mutex {
    std::uint64_t address = 0;
    WaitKind kind = WaitKind::mutex;
  };

  /// The time from a lock to its unlock. A thread that ended with the lock has no unlock.
  struct Section {
    Index mutex = 0;
    bool is_shared = false;
    /// The program only tried the lock, or had a deadline, so it could not have hung there.
    bool is_tried = false;
    /// It had not ended at the hang.
    bool is_open = false;
  };

  /// Each step that awaits a signal comes after a step that sets it.
  struct Signal {
    enum class Kind : std::uint8_t {
      /// Of a condition variable, a semaphore, a barrier, a futex or a Python lock.
      wake,
      thread_start,
      thread_end,
      event_recorded,
      /// An order that the program may have had, in a way that cannot be seen.
      guessed_order,
      /// A wake-up that had not come at the hang. It has any number of steps that set it. The others have
      /// one.
      missing_wake,
    };

    Kind kind = Kind::wake;
    WaitKind wait = WaitKind::condition;
    /// The address of what is waited on, the actor that starts or ends, or the event's number.
    std::uint64_t object = 0;
  };

  std::vector<Actor> actors;
  std::vector<DriverCall> calls;
  std::vector<Mutex> mutexes;
  std::vector<Section> sections;
  std::vector<Signal> signals;
  /// Steps from before this only set the scene: they take the locks that were held then, and queue the work
  /// that was pending.
  Stamp start = 0;

  void add(Index actor, const Step& step) { actors[actor].steps.push_back(step); }

  /// Adds a new signal, and a step that sets it.
  Index add_signal(Index actor, const Signal& signal, Stamp time, Id site) {
    add(actor, {Action::set, signals.size(), time, site});
    signals.push_back(signal);
    return signals.size() - 1;
  }
};

}  // namespace streamjam::watched
