// Semaphores, and Python's locks, which CPython builds from them.

#include <pthread.h>
#include <semaphore.h>

#include "device/inject/python/python.hpp"
#include "device/inject/waits/waiting.hpp"

namespace streamjam::inject {
namespace {

void note_python_holder(const void* lock, Id holder) {
  if (record_in_program() == nullptr) return;
  PythonHold& hold = trace().python_holds[Trace::python_hold_of(number_of(lock))];
  store(hold.object, 0);
  store(hold.holder, holder);
  store(hold.object, number_of(lock));
}

/// While a thread waits for a Python lock, the last thread to have taken it holds it. So no release needs a
/// record.
int after_taking(int result, const void* lock) {
  if (result == 0) note_python_holder(lock, this_thread.index);
  return result;
}

template <typename Call>
int wait_on_semaphore(const char* function, sem_t* semaphore, bool has_deadline, const void* caller,
                      Call call) {
  WaitRecord wait{.object = number_of(semaphore), .kind = WaitKind::semaphore, .has_deadline = has_deadline};
  if (!python::is_interpreter_code(caller)) return wait_in(function, wait, call);
  // Newer interpreters take a free lock unseen. But each release wakes a thread that is parked for it, which
  // then either has the lock or parks again.
  const auto parking = python::parking_behind(semaphore);
  const void* lock = parking ? parking->object : semaphore;
  if (parking) note_python_holder(lock, index_of_thread(parking->ender));
  wait.kind = WaitKind::python_lock;
  wait.object = number_of(lock);
  return after_taking(wait_in(function, wait, call), lock);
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
  const int result = STREAMJAM_NEXT(sem_trywait)(semaphore);
  return python::is_interpreter_code(__builtin_return_address(0)) ? after_taking(result, semaphore) : result;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
