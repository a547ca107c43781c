#include "host/analysis/record/simplify.hpp"

#include <map>

#include "host/analysis/record/pruning.hpp"

namespace streamjam::watched {
namespace {

using namespace pruning;

Index count_steps(const Script& script) {
  Index count = 0;
  for (const Script::Actor& actor : script.actors) count += actor.steps.size();
  return count;
}

/// The sections that were open at `start`. An unlock is stamped after the release, so two may seem to
/// overlap, and then the later one has the mutex.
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
    empty_sections(script);
    drop_repeated_empty_sections(script);
  }
  reuse_events(script);
}

void keep_threads(Script& script, Index most) {
  std::vector<Script::Actor*> threads;
  for (Script::Actor& actor : script.actors) {
    if (!actor.is_callback() && !actor.steps.empty()) threads.push_back(&actor);
  }
  std::ranges::stable_partition(threads, [](const Script::Actor* thread) {
    return std::ranges::any_of(thread->steps, &Step::is_stuck);
  });
  for (; threads.size() > most; threads.pop_back()) threads.back()->steps.clear();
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
      return step.action == Action::call ? !script.calls[step.subject].is_pending
                                         : step.action != Action::lock;
    });
  }
  erase_sections(script, ended);
}

}  // namespace streamjam::watched
