#pragma once

#include <algorithm>
#include <set>

#include "host/analysis/record/script.hpp"

// The passes of `simplify`, and what they share.
namespace streamjam::watched::pruning {

using Action = Script::Action;
using Step = Script::Step;

// prune_locks.cpp
/// A scenario's lock always waits. One that the program only tried would close cycles that it cannot.
void drop_tried_locks(Script& script);
/// A mutex holds nobody up if only one party takes it, or if nothing under it can block.
void drop_harmless_mutexes(Script& script);
/// Moves signals and successful polls out of the locked parts, since neither blocks. A poll becomes a sync.
void empty_sections(Script& script);
/// A lock with nothing under it only makes its thread wait for the holder. Once is enough, until the thread
/// does something that another could wait for.
void drop_repeated_empty_sections(Script& script);

// prune_signals.cpp
/// Keeps a signal only if it puts some step after one that it was not behind already.
void drop_needless_signals(Script& script);

// prune_calls.cpp
/// Drops events that are only recorded or only awaited, the steps of callbacks that nothing queues, and
/// operations on stream values that have finished, since their values are not known.
void drop_unpaired_work(Script& script);
/// Gives a thread's new event the number of one that the thread has finished with, so that its rounds are
/// alike.
void reuse_events(Script& script);

inline bool is_of_section(const Step& step) {
  return step.action == Action::lock || step.action == Action::unlock;
}

inline const Entry* call_in(const Script& script, const Step& step) {
  return step.action == Action::call ? &script.calls[step.subject].entry : nullptr;
}

/// A query that found its work finished.
inline bool is_poll(const Script& script, const Step& step) {
  const Entry* call = call_in(script, step);
  return call != nullptr && call->call == Call::query && !step.is_stuck;
}

template <typename Predicate>
void erase_steps(Script& script, Predicate is_unwanted) {
  for (Script::Actor& actor : script.actors) std::erase_if(actor.steps, is_unwanted);
}

inline void erase_sections(Script& script, const std::set<Index>& sections) {
  erase_steps(script,
              [&](const Step& step) { return is_of_section(step) && sections.contains(step.subject); });
}

/// Calls `visit` with each step, and the sections that its actor is in as that step begins.
template <typename Visit>
void with_held_sections(const Script::Actor& actor, Visit visit) {
  std::vector<Index> held;
  for (const Step& step : actor.steps) {
    visit(step, held);
    if (step.action == Action::lock) held.push_back(step.subject);
    if (step.action == Action::unlock) std::erase(held, step.subject);
  }
}

}  // namespace streamjam::watched::pruning
