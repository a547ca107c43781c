// Mutexes, read-write locks and spin locks. A lock that is free is taken with no wait in the trace.

#include <pthread.h>
#include <sys/single_threaded.h>
#include <threads.h>

#include "device/inject/waits/holds.hpp"

namespace streamjam::inject {
namespace {

/// Returns EBUSY where the caller must make the program's own call.
[[gnu::always_inline]] inline int lock_if_free(pthread_mutex_t* mutex) {
  // When glibc's trylock fails, it leaves a robust mutex locked if that cannot be recovered, and leaves the
  // thread at the ceiling of a mutex that has one.
  constexpr int robust = 16;
  constexpr int has_ceiling = 64;
  const int kind = mutex->__data.__kind;
  if ((kind & has_ceiling) != 0) return EBUSY;
  // With one thread, glibc's lock needs no atomic instruction, but its trylock still has one.
  if ((kind & robust) != 0 || __libc_single_threaded != 0)
    return load(mutex->__data.__lock) == 0 ? STREAMJAM_NEXT(pthread_mutex_lock)(mutex) : EBUSY;
  return STREAMJAM_NEXT(pthread_mutex_trylock)(mutex);
}

WaitRecord wait_for_mutex(const pthread_mutex_t* mutex, bool has_deadline) {
  return {.object = number_of(mutex),
          .partner = static_cast<std::uint64_t>(load(mutex->__data.__owner)),
          .kind = WaitKind::mutex,
          .has_deadline = has_deadline};
}

template <typename Lock>
[[gnu::noinline]] int wait_for_mutex_in(const char* function, const void* mutex, Lock lock) {
  return wait_in(function, wait_for_mutex(static_cast<const pthread_mutex_t*>(mutex), false), lock);
}

/// How the program has asked for a lock.
enum class Asking : std::uint8_t { to_wait, to_try };

/// Takes a lock through `take`, which returns an error number. `frame` is the hook's frame address.
template <typename Lock, typename Take>
[[gnu::always_inline]] inline int take_lock(const char* function, Lock* lock, WaitKind kind, Asking asking,
                                            const void* frame, Take take) {
  ThreadRecord* record = record_in_program();
  if (record == nullptr) return take();
  const auto take_and_hold = [&] {
    const int result = take();
    if (result == 0 || result == EOWNERDEAD)
      add_hold(*record, {function, number_of(lock), mark_of(lock), kind, asking == Asking::to_wait}, frame);
    return result;
  };
  if (history_detail == HistoryDetail::none) [[likely]]
    return take_and_hold();
  const bool is_gils = is_part_of_gil(number_of(lock));
  if (is_gils) before_changing_gil(const_cast<std::remove_volatile_t<Lock>*>(lock));
  const Step step = is_gils ? Step() : begin_step(function);
  const int result = take_and_hold();
  if (result == 0 && !is_part_of_gil(number_of(lock)))
    end_step(step, {.kind = EventKind::lock,
                    .wait = kind,
                    .has_deadline = asking == Asking::to_try,
                    .object = number_of(lock),
                    .partner = serial_in(mark_of(lock))});
  return result;
}

[[gnu::noinline]] void note_unlock(const char* function, std::uint64_t lock, WaitKind kind) {
  end_step(begin_step(function), {.kind = EventKind::unlock, .wait = kind, .object = lock});
}

template <typename Release>
[[gnu::noinline]] int release_part_of_gil(const volatile void* mutex, Release release) {
  const bool is_locked = load(*known_gil.is_locked) == 1;
  const int result = release();
  after_changing_gil(const_cast<const void*>(mutex), is_locked);
  return result;
}

/// The step comes after the release, so that a hold there opens the gap between two locked parts.
template <typename Release>
[[gnu::always_inline]] inline int release_lock(const char* function, const volatile void* lock, WaitKind kind,
                                               Release release) {
  ThreadRecord* record = record_in_program();
  if (record == nullptr) return release();
  drop_hold(*record, number_of(lock));
  if (is_part_of_gil(number_of(lock))) return release_part_of_gil(lock, release);
  if (history_detail == HistoryDetail::none) [[likely]]
    return release();
  const int result = release();
  note_unlock(function, number_of(lock), kind);
  return result;
}

template <typename Lock>
[[gnu::noinline, gnu::cold]] int wait_for_lock(const char* function, WaitRecord wait, Lock lock) {
  return wait_in(function, wait, lock);
}

/// Takes a lock that has a way to try it. `attempt` returns EBUSY where `wait` must be made.
template <typename Lock, typename Attempt, typename Wait>
[[gnu::always_inline]] inline int try_then_wait(const char* function, Lock* lock, const WaitRecord& record,
                                                const void* frame, Attempt attempt, Wait wait) {
  return take_lock(function, lock, record.kind, record.has_deadline ? Asking::to_try : Asking::to_wait, frame,
                   [&] {
                     const int result = attempt();
                     return result == EBUSY ? wait_for_lock(function, record, wait) : result;
                   });
}

[[gnu::noinline]] int unlock_mutex(pthread_mutex_t* mutex) {
  return release_lock("pthread_mutex_unlock", mutex, WaitKind::mutex,
                      [=] { return STREAMJAM_NEXT(pthread_mutex_unlock)(mutex); });
}

[[gnu::noinline]] int lock_mutex(pthread_mutex_t* mutex, const void* frame) {
  const auto lock = [mutex] { return STREAMJAM_NEXT(pthread_mutex_lock)(mutex); };
  if (record_in_program() == nullptr) return lock();
  return take_lock("pthread_mutex_lock", mutex, WaitKind::mutex, Asking::to_wait, frame, [=] {
    const int result = lock_if_free(mutex);
    return result == EBUSY ? wait_for_mutex_in("pthread_mutex_lock", mutex, lock) : result;
  });
}

}  // namespace
}  // namespace streamjam::inject

using namespace streamjam::inject;
using streamjam::WaitKind;

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): glibc's names are reserved.
STREAMJAM_HOOK int pthread_mutex_lock(pthread_mutex_t* mutex) noexcept {
  ThreadRecord* record = this_thread.record;
  const void* frame = __builtin_frame_address(0);
  const bool is_usual = record != nullptr && !this_thread.is_inside && record->held == 0 &&
                        history_detail == HistoryDetail::none && mutex->__data.__kind == PTHREAD_MUTEX_NORMAL;
  if (!is_usual || lock_if_free(mutex) != 0) [[unlikely]] {
    const int result = lock_mutex(mutex, frame);
    // This keeps the call from being a tail call, which would take the frame away.
    std::atomic_signal_fence(std::memory_order_seq_cst);
    return result;
  }
  add_only_hold(*record, mutex, frame);
  return 0;
}

STREAMJAM_HOOK int pthread_mutex_trylock(pthread_mutex_t* mutex) noexcept {
  return take_lock("pthread_mutex_trylock", mutex, WaitKind::mutex, Asking::to_try,
                   __builtin_frame_address(0), [=] { return STREAMJAM_NEXT(pthread_mutex_trylock)(mutex); });
}

STREAMJAM_HOOK int pthread_mutex_timedlock(pthread_mutex_t* mutex, const timespec* until) noexcept {
  return try_then_wait(
      "pthread_mutex_timedlock", mutex, wait_for_mutex(mutex, true), __builtin_frame_address(0),
      [=] { return lock_if_free(mutex); },
      [=] { return STREAMJAM_NEXT(pthread_mutex_timedlock)(mutex, until); });
}

STREAMJAM_HOOK int pthread_mutex_clocklock(pthread_mutex_t* mutex, clockid_t clock,
                                           const timespec* until) noexcept {
  return try_then_wait(
      "pthread_mutex_clocklock", mutex, wait_for_mutex(mutex, true), __builtin_frame_address(0),
      [=] { return lock_if_free(mutex); },
      [=] { return STREAMJAM_NEXT(pthread_mutex_clocklock)(mutex, clock, until); });
}

STREAMJAM_HOOK int pthread_mutex_unlock(pthread_mutex_t* mutex) noexcept {
  ThreadRecord* record = this_thread.record;
  if (record == nullptr || this_thread.is_inside || history_detail != HistoryDetail::none ||
      is_part_of_gil(number_of(mutex)) || !drop_latest_hold(*record, number_of(mutex))) [[unlikely]]
    return unlock_mutex(mutex);
  return STREAMJAM_NEXT(pthread_mutex_unlock)(mutex);
}

// C11's mutex is a pthread mutex, which glibc reaches by calls that cannot be hooked. Its thrd_success is 0.
STREAMJAM_HOOK int mtx_lock(mtx_t* mutex) {
  return take_lock("mtx_lock", reinterpret_cast<pthread_mutex_t*>(mutex), WaitKind::mutex, Asking::to_wait,
                   __builtin_frame_address(0), [=]() -> int {
                     if (STREAMJAM_NEXT(mtx_trylock)(mutex) == thrd_success) return thrd_success;
                     return wait_for_mutex_in("mtx_lock", mutex,
                                              [=] { return STREAMJAM_NEXT(mtx_lock)(mutex); });
                   });
}

STREAMJAM_HOOK int mtx_unlock(mtx_t* mutex) {
  return release_lock("mtx_unlock", mutex, WaitKind::mutex,
                      [=] { return STREAMJAM_NEXT(mtx_unlock)(mutex); });
}

STREAMJAM_HOOK int pthread_spin_lock(pthread_spinlock_t* lock) noexcept {
  return try_then_wait(
      "pthread_spin_lock", lock, {.object = number_of(lock), .kind = WaitKind::spin_lock},
      __builtin_frame_address(0), [=] { return STREAMJAM_NEXT(pthread_spin_trylock)(lock); },
      [=] { return STREAMJAM_NEXT(pthread_spin_lock)(lock); });
}

STREAMJAM_HOOK int pthread_spin_trylock(pthread_spinlock_t* lock) noexcept {
  return take_lock("pthread_spin_trylock", lock, WaitKind::spin_lock, Asking::to_try,
                   __builtin_frame_address(0), [=] { return STREAMJAM_NEXT(pthread_spin_trylock)(lock); });
}

STREAMJAM_HOOK int pthread_spin_unlock(pthread_spinlock_t* lock) noexcept {
  return release_lock("pthread_spin_unlock", lock, WaitKind::spin_lock,
                      [=] { return STREAMJAM_NEXT(pthread_spin_unlock)(lock); });
}

// The four ways to take a read-write lock, for `side` rd or wr.
#define STREAMJAM_RWLOCK_HOOKS(side, wait_kind)                                                             \
  STREAMJAM_HOOK int pthread_rwlock_try##side##lock(pthread_rwlock_t* lock) noexcept {                      \
    return take_lock("pthread_rwlock_try" #side "lock", lock, wait_kind, Asking::to_try,                    \
                     __builtin_frame_address(0),                                                            \
                     [=] { return STREAMJAM_NEXT(pthread_rwlock_try##side##lock)(lock); });                 \
  }                                                                                                         \
  STREAMJAM_HOOK int pthread_rwlock_##side##lock(pthread_rwlock_t* lock) noexcept {                         \
    return try_then_wait(                                                                                   \
        "pthread_rwlock_" #side "lock", lock, {.object = number_of(lock), .kind = (wait_kind)},             \
        __builtin_frame_address(0), [=] { return STREAMJAM_NEXT(pthread_rwlock_try##side##lock)(lock); },   \
        [=] { return STREAMJAM_NEXT(pthread_rwlock_##side##lock)(lock); });                                 \
  }                                                                                                         \
  STREAMJAM_HOOK int pthread_rwlock_timed##side##lock(pthread_rwlock_t* lock,                               \
                                                      const timespec* until) noexcept {                     \
    return try_then_wait(                                                                                   \
        "pthread_rwlock_timed" #side "lock", lock,                                                          \
        {.object = number_of(lock), .kind = (wait_kind), .has_deadline = true}, __builtin_frame_address(0), \
        [] { return EBUSY; },                                                                               \
        [=] { return STREAMJAM_NEXT(pthread_rwlock_timed##side##lock)(lock, until); });                     \
  }                                                                                                         \
  STREAMJAM_HOOK int pthread_rwlock_clock##side##lock(pthread_rwlock_t* lock, clockid_t clock,              \
                                                      const timespec* until) noexcept {                     \
    return try_then_wait(                                                                                   \
        "pthread_rwlock_clock" #side "lock", lock,                                                          \
        {.object = number_of(lock), .kind = (wait_kind), .has_deadline = true}, __builtin_frame_address(0), \
        [] { return EBUSY; },                                                                               \
        [=] { return STREAMJAM_NEXT(pthread_rwlock_clock##side##lock)(lock, clock, until); });              \
  }

STREAMJAM_RWLOCK_HOOKS(rd, WaitKind::read_lock)
STREAMJAM_RWLOCK_HOOKS(wr, WaitKind::write_lock)

STREAMJAM_HOOK int pthread_rwlock_unlock(pthread_rwlock_t* lock) noexcept {
  return release_lock("pthread_rwlock_unlock", lock, WaitKind::write_lock,
                      [=] { return STREAMJAM_NEXT(pthread_rwlock_unlock)(lock); });
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
