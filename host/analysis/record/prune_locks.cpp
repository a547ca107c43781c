#include <map>

#include "host/analysis/record/pruning.hpp"

namespace streamjam::watched::pruning {
namespace {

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

/// Work that has finished, and that nothing but its stream waits for.
bool is_plain_work(const Script& script, const Step& step) {
  const Entry* call = call_in(script, step);
  return call != nullptr && call->is_work && !script.calls[step.subject].is_pending &&
         (call->kind == WorkKind::kernel || call->kind == WorkKind::copy || call->kind == WorkKind::memset);
}

void move_polls_before_sections(const Script& script, Script::Actor& actor) {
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

/// Only where the section has nothing else. No other thread can tell the two orders apart there.
void move_signals_after_sections(std::vector<Step>& steps) {
  for (auto lock = steps.begin(); lock != steps.end(); ++lock) {
    if (lock->action != Action::lock) continue;
    const auto after =
        std::find_if(lock + 1, steps.end(), [](const Step& step) { return step.action != Action::set; });
    if (after == steps.end() || after->action != Action::unlock || after->subject != lock->subject) continue;
    after->time = (lock + 1)->time;
    std::rotate(lock + 1, after, after + 1);
  }
}

}  // namespace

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
  erase_steps(script, [&](const Step& step) {
    return is_of_section(step) && !uses[mutex_of(step.subject)].matters();
  });
}

void empty_sections(Script& script) {
  for (Script::Actor& actor : script.actors) {
    move_polls_before_sections(script, actor);
    move_signals_after_sections(actor.steps);
  }
}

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

}  // namespace streamjam::watched::pruning
