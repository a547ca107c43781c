// Semaphores, and Python's locks, which CPython builds from them.

#include <pthread.h>
#include <semaphore.h>

#include "device/inject/python/python.hpp"
#include "device/inject/waits/waiting.hpp"

namespace streamjam::inject {
namespace {

/// While a thread waits for a Python lock, the last thread to have taken it holds it. So no release needs a
/// record.
int after_taking(int result, const sem_t* semaphore, const void* caller) {
  const ThreadRecord* record = result == 0 && python::is_interpreter_code(caller) ? record_in_program() : nullptr;
  if (record == nullptr) return result;
  PythonHold& hold = trace().python_holds[Trace::python_hold_of(number_of(semaphore))];
  store(hold.object, 0);
  store(hold.holder, record->handle);
  store(hold.object, number_of(semaphore));
  return result;
}

template <typename Call>
int wait_on_semaphore(const char* function, sem_t* semaphore, bool has_deadline, const void* caller, Call call) {
  WaitRecord wait{.object = number_of(semaphore), .kind = WaitKind::semaphore, .has_deadline = has_deadline};
  if (!python::is_interpreter_code(caller)) return wait_in(function, wait, call);
  wait.kind = WaitKind::python_lock;
  const auto parking = python::parking_behind(semaphore);
  if (!parking) return after_taking(wait_in(function, wait, call), semaphore, caller);
  wait.object = number_of(parking->object);
  wait.partner = parking->ender;
  return wait_in(function, wait, call);
}

}  // namespace
}  // namespace streamjam::inject

using namespace streamjam::inject;

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): glibc's names are reserved.
STREAMJAM_HOOK int sem_wait(sem_t* semaphore) {
  return wait_on_semaphore("sem_wait", semaphore, false, __builtin_return_address(0),
                           [=] { return STREAMJAM_NEXT(sem_wait)(semaphore); });
}

STREAMJAM_HOOK int sem_timedwait(sem_t* semaphore, const timespec* until) {
  return wait_on_semaphore("sem_timedwait", semaphore, true, __builtin_return_address(0),
                           [=] { return STREAMJAM_NEXT(sem_timedwait)(semaphore, until); });
}

STREAMJAM_HOOK int sem_clockwait(sem_t* semaphore, clockid_t clock, const timespec* until) {
  return wait_on_semaphore("sem_clockwait", semaphore, true, __builtin_return_address(0),
                           [=] { return STREAMJAM_NEXT(sem_clockwait)(semaphore, clock, until); });
}

STREAMJAM_HOOK int sem_trywait(sem_t* semaphore) noexcept {
  return after_taking(STREAMJAM_NEXT(sem_trywait)(semaphore), semaphore, __builtin_return_address(0));
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
