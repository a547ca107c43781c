#include "host/analysis/record/lock_reader.hpp"

#include <algorithm>

namespace streamjam::watched {

Index LockReader::new_section(const Event& event) {
  if (event.wait == WaitKind::gil && gil_ == 0) gil_ = event.object;
  const std::uint64_t address = event.wait == WaitKind::gil ? gil_ : event.object;
  const std::uint64_t serial = event.kind == EventKind::lock ? event.partner : 0;
  const auto [place, is_new] = mutexes_.try_emplace(address);
  Known& known = place->second;
  if (is_new || (serial != 0 && known.serial != 0 && serial != known.serial)) {
    known.mutex = script_.mutexes.size();
    script_.mutexes.push_back({address, event.wait});
  }
  if (serial != 0) known.serial = serial;
  script_.sections.push_back(
      {.mutex = known.mutex, .is_shared = event.wait == WaitKind::read_lock, .is_tried = event.has_deadline});
  return script_.sections.size() - 1;
}

LockReader::Held* LockReader::find(Index actor, std::uint64_t address) {
  auto& held = held_[actor];
  const auto found = std::ranges::find(held, address, &Held::address);
  return found != held.end() ? &*found : nullptr;
}

bool LockReader::disown(Index actor, std::uint64_t address) {
  const Held* held = find(actor, address);
  if (held == nullptr) return false;
  disowned_.insert(held->section);
  std::erase_if(held_[actor], [&](const Held& other) { return other.address == address; });
  return true;
}

void LockReader::take(Index actor, const Event& event, bool is_stuck) {
  // Python takes a free lock with the GIL held, but it would have dropped the GIL to wait.
  const auto gil =
      event.wait == WaitKind::python_lock ? give_up(actor, gil_, event.ended, event.site) : std::nullopt;
  const Index section = new_section(event);
  script_.sections[section].is_open = is_stuck;
  script_.add(actor, {Script::Action::lock, section, event.ended, event.site, is_stuck});
  const std::uint64_t address = script_.mutexes[script_.sections[section].mutex].address;
  if (find(actor, address) == nullptr) held_[actor].push_back({address, section, event.site});
  used_.emplace(actor, address);
  if (gil) retake(actor, *gil, event.ended, event.site);
}

void LockReader::lock(Index actor, const Event& event) {
  // Python's locks are not recursive. A thread takes one twice to wait for a signal.
  if (event.wait == WaitKind::python_lock || event.wait == WaitKind::gil) disown(actor, event.object);
  if (Held* held = find(actor, event.object)) {
    ++held->depth;
  } else {
    take(actor, event, false);
  }
}

bool LockReader::unlock(Index actor, const Event& event) {
  if (Held* held = find(actor, event.object)) {
    if (--held->depth == 0) give_up(actor, event.object, event.began, event.site);
    return true;
  }
  bool was_anothers = false;
  if (event.wait != WaitKind::gil) {
    std::erase_if(held_, [](const auto& entry) { return entry.second.empty(); });
    for (const auto& [other, held] : held_) was_anothers = disown(other, event.object) || was_anothers;
  }
  if (was_anothers || event.wait == WaitKind::python_lock) return false;
  // The lock was taken before the history began. A process's first thread has no events while it is alone.
  auto& steps = script_.actors[actor].steps;
  if (steps.empty() || steps.front().action == Script::Action::await ||
      !used_.emplace(actor, event.object).second)
    return true;
  const Index section = new_section(event);
  steps.insert(steps.begin(), {Script::Action::lock, section});
  steps.push_back({Script::Action::unlock, section, event.began, event.site});
  return true;
}

std::optional<LockReader::Held> LockReader::give_up(Index actor, std::uint64_t address, Stamp time, Id site) {
  const Held* found = find(actor, address);
  if (found == nullptr) return std::nullopt;
  const Held held = *found;
  std::erase_if(held_[actor], [&](const Held& other) { return other.address == address; });
  script_.add(actor, {Script::Action::unlock, held.section, time, site});
  return held;
}

void LockReader::retake(Index actor, Held held, Stamp time, Id site) {
  script_.sections.push_back({.mutex = mutex_of(held)});
  held.section = script_.sections.size() - 1;
  script_.add(actor, {Script::Action::lock, held.section, time, site});
  held_[actor].push_back(held);
}

void LockReader::hold_at_hang(Index actor, const Event& taking, bool is_shared) {
  const std::uint64_t address = taking.wait == WaitKind::gil && gil_ != 0 ? gil_ : taking.object;
  if (find(actor, address) == nullptr) {
    const Index section = new_section(taking);
    script_.sections[section].is_shared = is_shared;
    auto& steps = script_.actors[actor].steps;
    // With its start in the history, a thread can only have taken the lock in a way that has no event.
    const bool is_whole = !steps.empty() && steps.front().action == Script::Action::await;
    const bool is_late = is_whole || used_.contains({actor, address});
    steps.insert(is_late ? steps.end() : steps.begin(),
                 {Script::Action::lock, section, is_late ? taking.ended : 0, taking.site});
    held_[actor].push_back({address, section, taking.site});
  }
  script_.sections[find(actor, address)->section].is_open = true;
}

void LockReader::wait_at_hang(Index actor, const Event& wait) {
  take(actor, wait, true);
}

void LockReader::end(Index actor, Stamp time, bool keeps_locks) {
  for (auto held = held_[actor]; !held.empty(); held.pop_back()) {
    const Script::Section& section = script_.sections[held.back().section];
    // Python never releases a lock that it has waited on for a signal.
    if (script_.mutexes[section.mutex].kind == WaitKind::python_lock && !section.is_open) {
      disown(actor, held.back().address);
    } else if (!keeps_locks) {
      give_up(actor, held.back().address, time, no_id);
    }
  }
}

void LockReader::finish() {
  for (Script::Actor& actor : script_.actors) {
    std::erase_if(actor.steps, [&](const Script::Step& step) {
      return step.action == Script::Action::lock && disowned_.contains(step.subject);
    });
  }
}

}  // namespace streamjam::watched
