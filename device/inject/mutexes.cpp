// Where the library is preloaded, this stands in for pthread_mutex_lock, and journals each long wait with
// the mutex's owner.

#include "device/inject/mutexes.hpp"

#include <dlfcn.h>
#include <pthread.h>

#include <cerrno>

#include "device/inject/sites.hpp"
#include "device/inject/threads.hpp"

namespace streamjam::inject {
namespace {

decltype(&pthread_mutex_lock) next_lock;
decltype(&pthread_mutex_trylock) next_trylock = pthread_mutex_trylock;
decltype(&pthread_mutex_timedlock) next_timedlock = pthread_mutex_timedlock;
std::uint32_t function_name;

template <typename Function>
void find_next(Function*& function, const char* name) {
  if (void* next = dlsym(RTLD_NEXT, name)) function = reinterpret_cast<Function*>(next);
}

[[gnu::constructor]] void find_next_functions() {
  find_next(next_trylock, "pthread_mutex_trylock");
  find_next(next_timedlock, "pthread_mutex_timedlock");
  find_next(next_lock, "pthread_mutex_lock");
}

bool is_robust(const pthread_mutex_t* mutex) {
  constexpr int glibc_robust_bit = 16;
  return (mutex->__data.__kind & glibc_robust_bit) != 0;
}

int lock_within_a_slice(pthread_mutex_t* mutex) {
  constexpr long slice = 50'000'000;
  timespec until{};
  clock_gettime(CLOCK_REALTIME, &until);
  until.tv_sec += (until.tv_nsec + slice) / std::nano::den;
  until.tv_nsec = (until.tv_nsec + slice) % std::nano::den;
  return next_timedlock(mutex, &until);
}

/// Only the waiter may look at the mutex, since it can be destroyed as soon as the wait ends.
int lock_in_slices(pthread_mutex_t* mutex, MutexWait* wait) {
  int result = ETIMEDOUT;
  while (result == ETIMEDOUT) {
    if (wait != nullptr) store(wait->owner, load(mutex->__data.__owner));
    result = lock_within_a_slice(mutex);
  }
  return result;
}

int lock_after_long_wait(pthread_mutex_t* mutex) {
  const int error = errno;
  this_thread.is_inside = true;
  ThreadRecord* record = thread_record();
  if (record != nullptr) {
    record->mutex = {.address = reinterpret_cast<std::uintptr_t>(mutex), .site = unwind_site(function_name)};
    store(record->mutex.since, stamp_now());
  }
  const int result = lock_in_slices(mutex, record != nullptr ? &record->mutex : nullptr);
  if (record != nullptr) store(record->mutex.since, 0);
  this_thread.is_inside = false;
  errno = error;
  return result;
}

}  // namespace

void follow_mutexes() {
  function_name = add_text("pthread_mutex_lock");
}

}  // namespace streamjam::inject

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
extern "C" int pthread_mutex_lock(pthread_mutex_t* mutex) noexcept {
  using namespace streamjam::inject;
  // Another library's constructor may run first, and dlsym may itself need this mutex.
  if (next_lock == nullptr) return lock_in_slices(mutex, nullptr);
  if (this_thread.is_inside || attached_journal == nullptr) return next_lock(mutex);
  // glibc's trylock leaves a robust mutex locked when it fails with ENOTRECOVERABLE.
  int result = is_robust(mutex) ? EBUSY : next_trylock(mutex);
  if (result == EBUSY) result = lock_within_a_slice(mutex);
  return result == ETIMEDOUT ? lock_after_long_wait(mutex) : result;
}
