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

/// Passes on the result of a call that may have taken the lock. `frame` is the hook's frame address.
[[gnu::always_inline]] inline int after_locking(int result, const volatile void* lock, const void* frame,
                                                bool is_shared = false) {
  ThreadRecord* record = record_in_program();
  if (record != nullptr && (result == 0 || result == EOWNERDEAD))
    add_hold(*record, number_of(lock), frame, is_shared);
  return result;
}

[[gnu::always_inline]] inline void before_unlocking(const volatile void* lock) {
  if (ThreadRecord* record = record_in_program()) drop_hold(*record, number_of(lock));
}

template <typename Lock>
[[gnu::noinline, gnu::cold]] int wait_for_lock(const char* function, WaitRecord wait, Lock lock) {
  return wait_in(function, wait, lock);
}

/// `attempt` is the result of trying the lock.
template <typename Lock>
[[gnu::always_inline]] inline int lock_after(int attempt, const char* function, const WaitRecord& wait,
                                             const void* frame, Lock lock) {
  const int result = attempt == EBUSY ? wait_for_lock(function, wait, lock) : attempt;
  // NOLINTNEXTLINE(performance-no-int-to-ptr): it was a pointer a moment ago.
  return after_locking(result, reinterpret_cast<const void*>(wait.object), frame,
                       wait.kind == WaitKind::read_lock);
}

}  // namespace
}  // namespace streamjam::inject

using namespace streamjam::inject;
using streamjam::WaitKind;

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): glibc's names are reserved.
STREAMJAM_HOOK int pthread_mutex_lock(pthread_mutex_t* mutex) noexcept {
  const auto lock = [mutex] { return STREAMJAM_NEXT(pthread_mutex_lock)(mutex); };
  ThreadRecord* record = record_in_program();
  if (record == nullptr) return lock();
  int result = lock_if_free(mutex);
  if (result == EBUSY) result = wait_for_mutex_in("pthread_mutex_lock", mutex, lock);
  if (result == 0 || result == EOWNERDEAD) add_hold(*record, number_of(mutex), __builtin_frame_address(0));
  return result;
}

STREAMJAM_HOOK int pthread_mutex_trylock(pthread_mutex_t* mutex) noexcept {
  return after_locking(STREAMJAM_NEXT(pthread_mutex_trylock)(mutex), mutex, __builtin_frame_address(0));
}

STREAMJAM_HOOK int pthread_mutex_timedlock(pthread_mutex_t* mutex, const timespec* until) noexcept {
  return lock_after(lock_if_free(mutex), "pthread_mutex_timedlock", wait_for_mutex(mutex, true),
                    __builtin_frame_address(0),
                    [=] { return STREAMJAM_NEXT(pthread_mutex_timedlock)(mutex, until); });
}

STREAMJAM_HOOK int pthread_mutex_clocklock(pthread_mutex_t* mutex, clockid_t clock,
                                           const timespec* until) noexcept {
  return lock_after(lock_if_free(mutex), "pthread_mutex_clocklock", wait_for_mutex(mutex, true),
                    __builtin_frame_address(0),
                    [=] { return STREAMJAM_NEXT(pthread_mutex_clocklock)(mutex, clock, until); });
}

STREAMJAM_HOOK int pthread_mutex_unlock(pthread_mutex_t* mutex) noexcept {
  before_unlocking(mutex);
  return STREAMJAM_NEXT(pthread_mutex_unlock)(mutex);
}

// C11's mutex is a pthread mutex, which glibc reaches by calls that cannot be hooked. Its thrd_success is 0.
STREAMJAM_HOOK int mtx_lock(mtx_t* mutex) {
  const auto lock = [=] { return STREAMJAM_NEXT(mtx_lock)(mutex); };
  const bool is_taken = STREAMJAM_NEXT(mtx_trylock)(mutex) == thrd_success;
  return after_locking(is_taken ? thrd_success : wait_for_mutex_in("mtx_lock", mutex, lock), mutex,
                       __builtin_frame_address(0));
}

STREAMJAM_HOOK int mtx_unlock(mtx_t* mutex) {
  before_unlocking(mutex);
  return STREAMJAM_NEXT(mtx_unlock)(mutex);
}

STREAMJAM_HOOK int pthread_spin_lock(pthread_spinlock_t* lock) noexcept {
  return lock_after(STREAMJAM_NEXT(pthread_spin_trylock)(lock), "pthread_spin_lock",
                    {.object = number_of(lock), .kind = WaitKind::spin_lock}, __builtin_frame_address(0),
                    [=] { return STREAMJAM_NEXT(pthread_spin_lock)(lock); });
}

STREAMJAM_HOOK int pthread_spin_trylock(pthread_spinlock_t* lock) noexcept {
  return after_locking(STREAMJAM_NEXT(pthread_spin_trylock)(lock), lock, __builtin_frame_address(0));
}

STREAMJAM_HOOK int pthread_spin_unlock(pthread_spinlock_t* lock) noexcept {
  before_unlocking(lock);
  return STREAMJAM_NEXT(pthread_spin_unlock)(lock);
}

// The four ways to take a read-write lock, for `side` rd or wr.
#define STREAMJAM_RWLOCK_HOOKS(side, wait_kind)                                                              \
  STREAMJAM_HOOK int pthread_rwlock_try##side##lock(pthread_rwlock_t* lock) noexcept {                       \
    return after_locking(STREAMJAM_NEXT(pthread_rwlock_try##side##lock)(lock), lock,                         \
                         __builtin_frame_address(0), (wait_kind) == WaitKind::read_lock);                    \
  }                                                                                                          \
  STREAMJAM_HOOK int pthread_rwlock_##side##lock(pthread_rwlock_t* lock) noexcept {                          \
    return lock_after(STREAMJAM_NEXT(pthread_rwlock_try##side##lock)(lock), "pthread_rwlock_" #side "lock",  \
                      {.object = number_of(lock), .kind = (wait_kind)}, __builtin_frame_address(0),          \
                      [=] { return STREAMJAM_NEXT(pthread_rwlock_##side##lock)(lock); });                    \
  }                                                                                                          \
  STREAMJAM_HOOK int pthread_rwlock_timed##side##lock(pthread_rwlock_t* lock,                                \
                                                      const timespec* until) noexcept {                      \
    return lock_after(EBUSY, "pthread_rwlock_timed" #side "lock",                                            \
                      {.object = number_of(lock), .kind = (wait_kind), .has_deadline = true},                \
                      __builtin_frame_address(0),                                                            \
                      [=] { return STREAMJAM_NEXT(pthread_rwlock_timed##side##lock)(lock, until); });        \
  }                                                                                                          \
  STREAMJAM_HOOK int pthread_rwlock_clock##side##lock(pthread_rwlock_t* lock, clockid_t clock,               \
                                                      const timespec* until) noexcept {                      \
    return lock_after(EBUSY, "pthread_rwlock_clock" #side "lock",                                            \
                      {.object = number_of(lock), .kind = (wait_kind), .has_deadline = true},                \
                      __builtin_frame_address(0),                                                            \
                      [=] { return STREAMJAM_NEXT(pthread_rwlock_clock##side##lock)(lock, clock, until); }); \
  }

STREAMJAM_RWLOCK_HOOKS(rd, WaitKind::read_lock)
STREAMJAM_RWLOCK_HOOKS(wr, WaitKind::write_lock)

STREAMJAM_HOOK int pthread_rwlock_unlock(pthread_rwlock_t* lock) noexcept {
  before_unlocking(lock);
  return STREAMJAM_NEXT(pthread_rwlock_unlock)(lock);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
