// Hooks that ask what the hooks of `watch` ask, and keep the answers for a Python test.

#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <atomic>

#include "device/inject/python/python.hpp"

namespace python = streamjam::inject::python;

namespace {

/// What one chosen thread was last seen to wait for. probe.py has the same structure.
struct Seen {
  std::atomic<pthread_t> thread;
  std::atomic<std::uint64_t> gil_waits;
  std::atomic<pthread_t> gil_holder;
  std::atomic<std::uint64_t> gil_switches;
  std::atomic<std::uint64_t> is_in_semaphore;
  std::atomic<const void*> parked_for;
  std::atomic<pthread_t> ender;
};

Seen seen;
thread_local std::array<char, 32> newest_name{};

template <typename Function>
Function* next(const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
}

}  // namespace

extern "C" {

void* probe_seen() {
  return &seen;
}
const char* probe_newest_thread_name() {
  return newest_name.data();
}

/// Called with the GIL, it keeps it until the chosen thread has waited for it anew, and gives the holder
/// seen.
pthread_t probe_keep_gil_until_wanted() {
  for (const std::uint64_t enough = seen.gil_waits + 2; seen.gil_waits < enough;) sched_yield();
  return seen.gil_holder;
}

bool probe_takes_lookalike_for_gil(const void* caller) {
  const struct {
    pthread_cond_t condition = PTHREAD_COND_INITIALIZER;
    pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
  } pair;
  return python::gil_behind(&pair.condition, &pair.mutex, caller).has_value();
}

bool probe_takes_own_semaphore_for_parking() {
  std::array<sem_t, 3> semaphores{};
  for (sem_t& semaphore : semaphores) sem_init(&semaphore, 0, 1);
  return python::parking_behind(&semaphores[1]).has_value();
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): glibc's names are reserved.
int pthread_cond_timedwait(pthread_cond_t* condition, pthread_mutex_t* mutex, const timespec* deadline) {
  const auto gil = python::gil_behind(condition, mutex, __builtin_return_address(0));
  if (gil && pthread_self() == seen.thread) {
    seen.gil_holder = gil->holder;
    seen.gil_switches = gil->switches;
    ++seen.gil_waits;
  }
  // This one has a single version, and every supported interpreter times its GIL by this clock.
  return pthread_cond_clockwait(condition, mutex, CLOCK_MONOTONIC, deadline);
}

int sem_wait(sem_t* semaphore) {
  static auto* const wait = next<int(sem_t*)>("sem_wait");
  const auto parking = python::parking_behind(semaphore).value_or(python::Parking{});
  if (pthread_self() != seen.thread) return wait(semaphore);
  seen.parked_for = parking.object;
  seen.ender = parking.ender;
  seen.is_in_semaphore = 1;
  const int result = wait(semaphore);
  seen.is_in_semaphore = 0;
  return result;
}

int pthread_create(pthread_t* thread, const pthread_attr_t* attributes, void* (*run)(void*),
                   void* argument) noexcept {
  static auto* const create =
      next<int(pthread_t*, const pthread_attr_t*, void* (*)(void*), void*)>("pthread_create");
  std::array<char, newest_name.size() - 1> room{};
  *std::ranges::copy(python::name_of_new_thread(__builtin_return_address(0), room), newest_name.begin()).out =
      '\0';
  return create(thread, attributes, run, argument);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
}
