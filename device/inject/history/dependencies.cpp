#include "device/inject/history/dependencies.hpp"

#include <pthread.h>

#include <span>

#include "device/inject/core/sites.hpp"

namespace streamjam::inject {
namespace {

/// Returns false if some lock is not known, since that one might rule a cycle out.
bool list_held_locks(Dependency& dependency) {
  const ThreadRecord& record = *this_thread.record;
  std::size_t count = 0;
  const auto add = [&](Dependency::Held held) {
    if (held.taken == no_id || count == dependency.held.size()) return false;
    dependency.held[count++] = held;
    return true;
  };
  for (const auto& lock : std::span(this_history.python_locks).first(this_history.python_lock_count)) {
    if (!add({lock.taken})) return false;
  }
  for (const Hold& hold : std::span(record.holds).first(std::min<Index>(record.held, record.holds.size()))) {
    if (hold.object != 0 && !add({hold.taken, hold.has_waited})) return false;
  }
  return record.unlisted == 0;
}

/// A program may make locks without end. Each place in its code gets its share of the table.
bool has_room_for(std::uint64_t place) {
  constexpr std::uint16_t most_for_one_place = 2048;
  auto& counts = caches->dependencies_by_place;
  std::uint16_t& count = counts[mix(0, place) % counts.size()];
  if (load(count) >= most_for_one_place) return false;
  ++std::atomic_ref(count);
  return true;
}

Id leave_out() {
  if (!load(trace().lacks_dependencies)) store(trace().lacks_dependencies, true);
  return no_id;
}

Id write(Dependency dependency) {
  const Id id = trace().dependencies.add();
  if (id == no_id) return leave_out();
  dependency.thread = this_thread.index;
  Dependency& record = trace().dependencies.records[id] = dependency;
  store(record.time, stamp_now());
  return id;
}

}  // namespace

std::uint64_t check_python_locks() {
  ThisHistory& own = this_history;
  std::uint64_t hash = 0;
  std::uint8_t kept = 0;
  for (const ThisHistory::PythonLock lock : std::span(own.python_locks).first(own.python_lock_count)) {
    const PythonHold& hold = trace().python_holds[Trace::python_hold_of(lock.object)];
    if (load(hold.object) != lock.object || load(hold.holder) != this_thread.index) continue;
    own.python_locks[kept++] = lock;
    hash = mix(hash + 1, lock.taken);
  }
  own.python_lock_count = kept;
  return hash;
}

Id add_dependency(const char* function, std::uint64_t place, Dependency dependency) {
  const ThisHistory& own = this_history;
  if (!list_held_locks(dependency) || !has_room_for(place)) return leave_out();
  const KeepsErrno keeps_errno;
  const bool was_inside = std::exchange(this_thread.is_inside, true);
  if (dependency.site == no_id) dependency.site = site_here_if_room(function);
  this_thread.is_inside = was_inside;
  // The interpreter drops the GIL before it waits for one of its own locks.
  dependency.has_gil = own.has_gil && dependency.wait != WaitKind::python_lock;
  dependency.has_unsynced_callback = own.has_unsynced_callback;
  std::copy_n(own.recent.begin(),
              dependency.kind == DependencyKind::wake ? own.since_wake : own.recent.size(),
              dependency.recent.begin());
  if (own.callback != nullptr) {
    dependency.stream = own.callback->stream;
    dependency.domain = own.callback->domain;
    dependency.queuer = own.callback->thread;
    dependency.queued_at = own.callback->site;
    dependency.queued = own.callback->entered;
  }
  return write(dependency);
}

Id note_dependency(const char* function, std::uint64_t place, const Dependency& dependency) {
  if (!has_had_two_threads.load(std::memory_order_relaxed)) return no_id;
  const ThisHistory& own = this_history;
  std::uint64_t key = mix(mix(context_of(*this_thread.record), place), dependency.object + dependency.stream);
  key = mix(key, (static_cast<std::uint64_t>(dependency.call) * 4) + (own.has_unsynced_callback ? 2 : 0) +
                     (dependency.can_block ? 1 : 0));
  if (dependency.kind == DependencyKind::wake) {
    for (const Id lock : std::span(own.recent).first(own.since_wake)) key = mix(key, lock);
  }
  return caches->dependencies.find_or_add(key, [&] { return add_dependency(function, place, dependency); });
}

void forget_history_at_fork() {
  pthread_atfork(nullptr, nullptr, [] { this_history = {.has_gil = this_history.has_gil}; });
}

void note_other_thread(DependencyKind kind, Id thread) {
  write({.object = thread, .kind = kind});
  this_thread.phase = mix(this_thread.phase, thread + 1);
}

}  // namespace streamjam::inject
