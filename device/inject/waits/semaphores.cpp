// Semaphores, and Python's locks, which CPython builds from them.

#include <pthread.h>
#include <semaphore.h>

#include "device/inject/python/python.hpp"
#include "device/inject/waits/lock_orders.hpp"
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

/// While a thread waits for a Python lock, the last thread to have taken it holds it.
int after_taking(int result, const void* lock) {
  if (result == 0) note_python_holder(lock, this_thread.index);
  return result;
}

/// Up to Python 3.12 a lock is a semaphore, which the interpreter first tries to take with the GIL held.
template <typename Take>
int take_python_lock(const char* function, sem_t* lock, bool can_block, Take take) {
  if (record_in_program() == nullptr) return take();
  const Step step = begin_step(function, {.may_drop_gil = true});
  const int result = take();
  if (result != 0) return result;
  note_taken_python_lock({function, number_of(lock), mark_of(lock), WaitKind::python_lock, can_block});
  end_step(step, {.kind = EventKind::lock,
                  .wait = WaitKind::python_lock,
                  .has_deadline = !can_block,
                  .object = number_of(lock),
                  .partner = serial_in(mark_of(lock))});
  return after_taking(result, lock);
}

void release_python_lock(const sem_t* lock) {
  if (record_in_program() == nullptr) return;
  note_python_holder(lock, no_id);
  check_python_locks();
  if (history_detail == HistoryDetail::all)
    end_step(begin_step("sem_post"),
             {.kind = EventKind::unlock, .wait = WaitKind::python_lock, .object = number_of(lock)});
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
  const auto take = [&] { return wait_in(function, wait, call); };
  if (!parking) return take_python_lock(function, semaphore, !has_deadline, take);
  const Step step = begin_step(function);
  const int result = take();
  end_step(step,
           {.kind = EventKind::wait, .wait = wait.kind, .has_deadline = has_deadline, .object = wait.object});
  return after_taking(result, lock);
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
  const auto take = [=] { return STREAMJAM_NEXT(sem_trywait)(semaphore); };
  return python::is_interpreter_code(__builtin_return_address(0))
             ? take_python_lock("sem_trywait", semaphore, true, take)
             : take();
}

STREAMJAM_HOOK int sem_post(sem_t* semaphore) noexcept {
  if (python::is_interpreter_code(__builtin_return_address(0))) {
    release_python_lock(semaphore);
  } else {
    note_wake("sem_post", streamjam::WaitKind::semaphore, semaphore);
  }
  return STREAMJAM_NEXT(sem_post)(semaphore);
}

// glibc leaves the mark's bytes as they were, and they may be those of an earlier lock.
STREAMJAM_HOOK int sem_init(sem_t* semaphore, int is_shared, unsigned value) noexcept {
  if (python::is_interpreter_code(__builtin_return_address(0))) *mark_of(semaphore) = 0;
  return STREAMJAM_NEXT(sem_init)(semaphore, is_shared, value);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
