#include "host/analysis/record/simplify.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "common/driver/call_table.hpp"

namespace streamjam::watched {
namespace {

using Action = Script::Action;
using Step = Script::Step;

bool is_of_section(const Step& step) {
  return step.action == Action::lock || step.action == Action::unlock;
}

const Entry* call_in(const Script& script, const Step& step) {
  return step.action == Action::call ? &script.calls[step.subject].entry : nullptr;
}

/// A query that found its work finished.
bool is_poll(const Script& script, const Step& step) {
  const Entry* call = call_in(script, step);
  return call != nullptr && call->call == Call::query && !step.is_stuck;
}

template <typename Predicate>
void erase_steps(Script& script, Predicate is_unwanted) {
  for (Script::Actor& actor : script.actors) std::erase_if(actor.steps, is_unwanted);
}

void erase_sections(Script& script, const std::set<Index>& sections) {
  erase_steps(script, [&](const Step& step) { return is_of_section(step) && sections.contains(step.subject); });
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

/// A scenario's lock always waits. One that the program only tried would close cycles that it cannot.
void drop_tried_locks(Script& script) {
  std::set<Index> tried;
  for (const Script::Actor& actor : script.actors) {
    with_held_sections(actor, [&](const Step& step, const std::vector<Index>& held) {
      if (step.action != Action::lock || (held.empty() && !actor.is_callback())) return;
      const Script::Section& section = script.sections[step.subject];
      if (section.is_tried && !section.is_open) tried.insert(step.subject);
    });
  }
  erase_sections(script, tried);
}

/// What decides whether a mutex can hold anybody up.
struct MutexUse {
  std::set<Index> parties;
  bool is_ever_exclusive = false;
  bool is_held_across_a_wait = false;
  bool is_awaited_at_hang = false;

  [[nodiscard]] bool matters() const {
    return is_awaited_at_hang || (parties.size() > 1 && is_ever_exclusive && is_held_across_a_wait);
  }
};

void drop_harmless_mutexes(Script& script) {
  std::map<Index, MutexUse> uses;
  const auto mutex_of = [&](Index section) { return script.sections[section].mutex; };
  const auto kind_of = [&](Index section) { return script.mutexes[mutex_of(section)].kind; };
  for (const Script::Actor& actor : script.actors) {
    with_held_sections(actor, [&](const Step& step, const std::vector<Index>& held) {
      if (step.action == Action::unlock || step.action == Action::set || is_poll(script, step)) return;
      // Whoever waits for a Python lock needs the GIL too, so that lock adds nothing to a wait for the GIL.
      const bool takes_gil = step.action == Action::lock && kind_of(step.subject) == WaitKind::gil;
      for (const Index section : held) {
        if (!takes_gil || kind_of(section) != WaitKind::python_lock)
          uses[mutex_of(section)].is_held_across_a_wait = true;
      }
      if (step.action != Action::lock) return;
      MutexUse& use = uses[mutex_of(step.subject)];
      use.parties.insert(actor.party);
      use.is_ever_exclusive |= !script.sections[step.subject].is_shared;
      use.is_awaited_at_hang |= step.is_stuck;
    });
  }
  erase_steps(script,
              [&](const Step& step) { return is_of_section(step) && !uses[mutex_of(step.subject)].matters(); });
}

/// Work that has finished, and that nothing but its stream waits for.
bool is_plain_work(const Script& script, const Step& step) {
  const Entry* call = call_in(script, step);
  return call != nullptr && call->is_work && !script.calls[step.subject].is_pending &&
         (call->kind == WorkKind::kernel || call->kind == WorkKind::copy || call->kind == WorkKind::memset);
}

/// A lock with nothing under it only makes its thread wait for the holder. Once is enough, until the thread
/// does something that another could wait for.
void drop_repeated_empty_sections(Script& script) {
  std::set<Index> repeated;
  for (const Script::Actor& actor : script.actors) {
    std::set<Index> passed;
    for (auto step = actor.steps.begin(); step != actor.steps.end(); ++step) {
      const auto next = step + 1;
      const bool is_empty = step->action == Action::lock && !step->is_stuck && next != actor.steps.end() &&
                            next->action == Action::unlock && next->subject == step->subject;
      if (is_empty) {
        if (!passed.insert(script.sections[step->subject].mutex).second) repeated.insert(step->subject);
        ++step;
      } else if (step->action != Action::unlock && !is_plain_work(script, *step)) {
        passed.clear();
      }
    }
  }
  erase_sections(script, repeated);
}

/// Where a signal is set.
struct Origin {
  Index actor = 0;
  /// How many steps come before it, other than those that set signals.
  Index place = 0;
};

std::map<Index, Origin> origins_of_signals(const Script& script) {
  std::map<Index, Origin> origins;
  for (Index actor = 0; actor < script.actors.size(); ++actor) {
    // A callback comes after its stream's earlier work.
    Index place = script.actors[actor].is_callback() ? 1 : 0;
    for (const Step& step : script.actors[actor].steps) {
      if (step.action == Action::set) {
        origins[step.subject] = {actor, place};
      } else {
        ++place;
      }
    }
  }
  return origins;
}

/// Keeps an await only if it puts some step after one that it was not behind already.
void drop_needless_awaits(Script& script, Index actor, const std::map<Index, Origin>& origins) {
  auto& steps = script.actors[actor].steps;
  while (!script.actors[actor].is_callback() && !steps.empty() && steps.back().action == Action::await &&
         !steps.back().is_stuck)
    steps.pop_back();
  std::map<Index, Index> behind;
  // Of the awaits in a row that one actor ends, only the last is needed.
  std::map<Index, Index> in_this_row;
  std::vector<Step> kept;
  for (const Step& step : steps) {
    if (step.action != Action::await || step.is_stuck) {
      in_this_row.clear();
      kept.push_back(step);
      continue;
    }
    if (!origins.contains(step.subject)) continue;
    const Origin origin = origins.at(step.subject);
    if (origin.actor == actor || origin.place <= behind[origin.actor]) continue;
    behind[origin.actor] = origin.place;
    const auto [earlier, is_first] = in_this_row.try_emplace(origin.actor, kept.size());
    if (is_first) kept.emplace_back();
    kept[earlier->second] = step;
  }
  steps = std::move(kept);
}

void drop_needless_signals(Script& script) {
  const auto origins = origins_of_signals(script);
  std::set<Index> awaited;
  for (Index actor = 0; actor < script.actors.size(); ++actor) {
    drop_needless_awaits(script, actor, origins);
    for (const Step& step : script.actors[actor].steps) {
      if (step.action == Action::await) awaited.insert(step.subject);
    }
  }
  erase_steps(script, [&](const Step& step) { return step.action == Action::set && !awaited.contains(step.subject); });
}

/// The event that a call records or waits for.
std::optional<std::uint64_t> event_in(const Entry* call) {
  if (call == nullptr) return std::nullopt;
  const bool has_event = call->is_work ? call->kind == WorkKind::record || call->kind == WorkKind::wait_event
                                       : call->call == Call::event_sync ||
                                             (call->call == Call::query && call->stream == no_id);
  return has_event ? std::optional(call->object) : std::nullopt;
}

/// Also drops the operations on stream values that have finished, since their values are not known.
void drop_unpaired_work(Script& script) {
  std::set<std::uint64_t> recorded;
  std::set<std::uint64_t> awaited;
  for (const Script::Actor& actor : script.actors) {
    for (const Step& step : actor.steps) {
      const Entry* call = call_in(script, step);
      if (const auto event = event_in(call)) (call->call == Call::record ? recorded : awaited).insert(*event);
    }
  }
  erase_steps(script, [&](const Step& step) {
    const Entry* call = call_in(script, step);
    if (call == nullptr) return false;
    if (const auto event = event_in(call)) return !recorded.contains(*event) || !awaited.contains(*event);
    return call->call == Call::stream_value && !script.calls[step.subject].is_pending;
  });
}

/// A poll that succeeds becomes a sync. But a poll never blocks, so that sync must hold no lock.
void move_polls_out_of_sections(Script& script) {
  for (Script::Actor& actor : script.actors) {
    std::vector<Step> moved;
    Index outermost = 0;
    with_held_sections(actor, [&](const Step& step, const std::vector<Index>& held) {
      if (held.empty()) outermost = moved.size();
      if (held.empty() || !is_poll(script, step)) {
        moved.push_back(step);
        return;
      }
      const auto place = moved.begin() + static_cast<std::ptrdiff_t>(outermost++);
      moved.insert(place, {Action::call, step.subject, place->time, step.site});
    });
    actor.steps = std::move(moved);
  }
}

Index count_steps(const Script& script) {
  Index count = 0;
  for (const Script::Actor& actor : script.actors) count += actor.steps.size();
  return count;
}

/// The sections that were open at `start`. An unlock is stamped after the release, so two may seem to overlap,
/// and then the later one has the mutex.
std::set<Index> sections_open_at(const Script& script, Stamp start) {
  std::map<Index, Step> open;
  for (const Script::Actor& actor : script.actors) {
    for (const Step& step : actor.steps) {
      if (actor.is_callback() || step.time >= start) break;
      if (step.action == Action::lock) open[step.subject] = step;
      if (step.action == Action::unlock) open.erase(step.subject);
    }
  }
  std::map<Index, Step> latest;
  for (const auto& [section, step] : open) {
    const auto [place, is_new] = latest.try_emplace(script.sections[section].mutex, step);
    if (step.time > place->second.time) place->second = step;
  }
  std::set<Index> sections;
  for (const auto& [section, step] : open) {
    const Index last = latest[script.sections[section].mutex].subject;
    if (last == section || (script.sections[section].is_shared && script.sections[last].is_shared))
      sections.insert(section);
  }
  return sections;
}

}  // namespace

void simplify(Script& script) {
  drop_unpaired_work(script);
  drop_harmless_mutexes(script);
  drop_tried_locks(script);
  for (Index before = no_index; before != count_steps(script);) {
    before = count_steps(script);
    drop_needless_signals(script);
    drop_harmless_mutexes(script);
    move_polls_out_of_sections(script);
    drop_repeated_empty_sections(script);
  }
}

void cut_before(Script& script, Stamp start) {
  script.start = start;
  const std::set<Index> open = sections_open_at(script, start);
  std::set<Index> ended;
  for (Script::Actor& actor : script.actors) {
    if (actor.is_callback()) continue;
    std::erase_if(actor.steps, [&](const Step& step) {
      if (step.time >= start) return false;
      if (step.action == Action::lock && !open.contains(step.subject)) ended.insert(step.subject);
      if (step.action != Action::call) return step.action != Action::lock;
      const Script::DriverCall& call = script.calls[step.subject];
      if (!call.is_pending && call.callback != no_index) script.actors[call.callback].steps.clear();
      return !call.is_pending;
    });
  }
  erase_sections(script, ended);
}

}  // namespace streamjam::watched
