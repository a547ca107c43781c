#pragma once

#include <pthread.h>
#include <semaphore.h>

#include <bit>

#include "device/inject/history/dependencies.hpp"
#include "device/inject/waits/gil.hpp"

// The dependency of each lock that is taken.
//
// A std::mutex ends with no call, and its address is soon another's. So each lock gets a mark, in a word of
// it that glibc never uses and that a new lock has as 0. The mark holds a serial number, the first thread to
// take the lock, and whether another has taken it since.
namespace streamjam::inject {

using Mark = std::uint64_t;

/// Null for a lock that other processes may use. glibc links only robust mutexes into a list.
[[gnu::always_inline]] inline Mark* mark_of(pthread_mutex_t* mutex) {
  constexpr int robust_or_shared = 16 | 128;
  return (mutex->__data.__kind & robust_or_shared) == 0
             ? reinterpret_cast<Mark*>(&mutex->__data.__list.__next)
             : nullptr;
}
inline Mark* mark_of(pthread_rwlock_t* lock) {
  return lock->__data.__shared == 0 ? &lock->__data.__pad2 : nullptr;
}
/// glibc uses the first half of a semaphore.
inline Mark* mark_of(sem_t* semaphore) {
  return reinterpret_cast<Mark*>(semaphore + 1) - 1;
}
inline Mark* mark_of(const volatile void* /*other_lock*/) {
  return nullptr;
}

inline constexpr unsigned serial_shift = 32;

/// 0 if the lock has no mark.
inline std::uint64_t serial_in(const Mark* mark) {
  return mark != nullptr ? load(*mark) >> serial_shift : 0;
}

struct TakenLock {
  const char* function;
  std::uint64_t object;
  Mark* mark;
  WaitKind kind;
  bool can_block;
};

/// Set once a thread other than the first has taken the GIL. Until then, Python's locks are left out.
inline constinit std::atomic<bool> has_had_two_python_threads;

/// The slow path of note_taken_lock.
Id note_new_lock_order(const TakenLock& lock, std::uint64_t place, std::uint64_t context,
                       std::uint64_t caller);

[[gnu::always_inline]] inline std::uint64_t key_of(const TakenLock& lock, std::uint64_t place,
                                                   std::uint64_t context) {
  return mix(mix(context, place), lock.mark != nullptr ? load(*lock.mark) : lock.object);
}

/// Returns the dependency, or no_id. `context` is the thread's before it took the lock, and `caller` is where
/// the hook returns to.
[[gnu::always_inline]] inline Id note_taken_lock(const TakenLock& lock, std::uint64_t place,
                                                 std::uint64_t context, std::uint64_t caller) {
  if (is_part_of_gil(lock.object)) return no_id;
  Id taken = caches->dependencies.find_at_once(key_of(lock, place, context));
  if (taken == no_id) [[unlikely]]
    taken = note_new_lock_order(lock, place, context, caller);
  this_history.note_recent(taken);
  return taken;
}

/// A second spare word of a mutex remembers its latest dependency, in the low bits, and who took it where.
inline constexpr unsigned memo_shift = std::bit_width(most_dependencies);

inline auto& memo_of(pthread_mutex_t* mutex) {
  return mutex->__data.__list.__prev;
}

/// The slow path of note_only_mutex.
Id note_and_remember(pthread_mutex_t* mutex, std::uint64_t place, std::uint64_t caller);

/// Does what note_taken_lock would for a plain mutex, in a thread with no other hold in its record.
[[gnu::always_inline]] inline Id note_only_mutex(pthread_mutex_t* mutex, std::uint64_t place,
                                                 const Hold& hold) {
  const std::uint64_t rest = number_of(memo_of(mutex)) ^ ((bare_context() + place) << memo_shift);
  if (rest >= most_dependencies || this_history.python_lock_count != 0) [[unlikely]]
    return note_and_remember(mutex, place, hold.callers.front());
  this_history.note_recent(static_cast<Id>(rest));
  return static_cast<Id>(rest);
}

/// Call it before the lock's holder changes in the trace.
void note_taken_python_lock(const TakenLock& lock);

}  // namespace streamjam::inject
