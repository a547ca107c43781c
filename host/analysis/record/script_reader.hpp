#pragma once

#include "host/analysis/program/process_report.hpp"
#include "host/analysis/record/ordered_events.hpp"
#include "host/analysis/record/wake_reader.hpp"

namespace streamjam::watched {

/// Makes a script of a history, up to the moment of an observation. If the finding is a hang, the observation
/// adds the work that was pending and the steps that never ended.
class ScriptReader {
 public:
  /// A scenario has one context, so only the calls in `domain` are kept.
  ScriptReader(const Observation& observation, const Finding& finding, Id domain);

  Script read(const History& history) &&;

 private:
  using Signal = Script::Signal;

  // script_reader.cpp reads the events.
  Index new_thread(Id thread);
  /// no_index for the driver's own threads, and for a callback whose call is not in the script.
  Index actor_of(Id thread, Stamp callback);
  void read_event(const TimedEvent& timed);
  void add_call(Index actor, const Entry& call, Stamp time, bool is_stuck);
  void read_new_thread(Index maker, const Event& event);
  /// The C library gives the handle of an ended thread to a new one, so the latest thread is meant.
  Index joined_by(const Event& join);
  void read_wait(Index actor, const TimedEvent& timed);
  void add_join(Index actor, const Event& join, bool is_stuck);
  void end(Index actor);
  /// Call it when the actor has left a wait for a future, or the like.
  void await_peers_of(Index waker, Index actor, const Event& wait);

  // script_reader_hang.cpp adds what the threads were stuck in.
  /// The thread's present wait, as if it ended now.
  [[nodiscard]] Event wait_of(const Observation::Thread& thread) const;
  void read_hang();
  void add_holds(Index actor, const Observation::Thread& thread);
  void add_stuck_wait(Index actor, const Observation::Thread& thread);
  [[nodiscard]] bool lacks_a_signal() const;
  void add_missing_wake(Index actor, const Observation::Thread& thread);
  /// Nothing shows who would have given a wake-up that never came. As in the diagnosis, any thread could
  /// have, once it had got past its own wait. If the cause is that none would, nothing sets the signal.
  void let_stuck_actors_wake_each_other();
  [[nodiscard]] bool waits_for_python_event(const Observation::Thread& thread) const;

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

}  // namespace streamjam::watched
