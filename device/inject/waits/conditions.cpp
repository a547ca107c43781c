// Condition variables, and the GIL, which CPython builds from one.

#include <pthread.h>
#include <threads.h>

#include "device/inject/python/python.hpp"
#include "device/inject/waits/holds.hpp"

namespace streamjam::inject {
namespace {

/// The thread gives the mutex up while it waits, and has it again afterwards, from the same line as before.
template <typename Wait>
int without_mutex(const void* mutex, Wait wait) {
  ThreadRecord* record = record_in_program();
  if (record == nullptr) return wait();
  Hold hold = drop_older_hold(*record, number_of(mutex));
  if (hold.object == 0) hold.taken = no_id;
  const int result = wait();
  if (Hold* again = next_hold(*record)) {
    hold.object = 0;
    hold.has_waited = true;
    *again = hold;
    store(again->object, number_of(mutex));
  }
  return result;
}

template <typename Call>
int wait_on_condition(const char* function, const void* condition, const void* mutex, bool has_deadline,
                      Call call) {
  const WaitRecord wait{.object = number_of(condition),
                        .partner = number_of(mutex),
                        .kind = WaitKind::condition,
                        .has_deadline = has_deadline};
  return without_mutex(mutex, [&] { return wait_in(function, wait, call); });
}

/// A thread that wants the GIL wakes every few milliseconds, and waits again. That is one wait in the trace,
/// for as long as the same thread keeps the GIL.
int wait_for_gil(ThreadRecord& record, const python::Gil& gil, pthread_cond_t* condition,
                 pthread_mutex_t* mutex, const timespec* until, const void* caller) {
  const auto is_recorded = [&](const python::Gil& now) {
    const WaitRecord& wait = record.wait;
    return wait.since != 0 && wait.kind == WaitKind::gil && wait.object == now.switches &&
           wait.partner == now.holder;
  };
  if (!is_recorded(gil))
    begin_wait(record, "take_gil", {.object = gil.switches, .partner = gil.holder, .kind = WaitKind::gil});
  const int result =
      without_mutex(mutex, [=] { return STREAMJAM_NEXT(pthread_cond_timedwait)(condition, mutex, until); });
  const auto after = python::gil_behind(condition, mutex, caller);
  if (!after || after->holder == 0 || !is_recorded(*after)) end_wait();
  return result;
}

}  // namespace
}  // namespace streamjam::inject

using namespace streamjam::inject;

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): glibc's names are reserved.
STREAMJAM_HOOK int pthread_cond_wait(pthread_cond_t* condition, pthread_mutex_t* mutex) {
  return wait_on_condition("pthread_cond_wait", condition, mutex, false,
                           [=] { return STREAMJAM_NEXT(pthread_cond_wait)(condition, mutex); });
}

STREAMJAM_HOOK int pthread_cond_timedwait(pthread_cond_t* condition, pthread_mutex_t* mutex,
                                          const timespec* until) {
  const void* caller = __builtin_return_address(0);
  ThreadRecord* record = record_in_program();
  if (const auto gil = record != nullptr ? python::gil_behind(condition, mutex, caller) : std::nullopt)
    return wait_for_gil(*record, *gil, condition, mutex, until, caller);
  return wait_on_condition("pthread_cond_timedwait", condition, mutex, true,
                           [=] { return STREAMJAM_NEXT(pthread_cond_timedwait)(condition, mutex, until); });
}

STREAMJAM_HOOK int pthread_cond_clockwait(pthread_cond_t* condition, pthread_mutex_t* mutex, clockid_t clock,
                                          const timespec* until) {
  return wait_on_condition("pthread_cond_clockwait", condition, mutex, true, [=] {
    return STREAMJAM_NEXT(pthread_cond_clockwait)(condition, mutex, clock, until);
  });
}

STREAMJAM_HOOK int cnd_wait(cnd_t* condition, mtx_t* mutex) {
  return wait_on_condition("cnd_wait", condition, mutex, false,
                           [=] { return STREAMJAM_NEXT(cnd_wait)(condition, mutex); });
}

STREAMJAM_HOOK int cnd_timedwait(cnd_t* condition, mtx_t* mutex, const timespec* until) {
  return wait_on_condition("cnd_timedwait", condition, mutex, true,
                           [=] { return STREAMJAM_NEXT(cnd_timedwait)(condition, mutex, until); });
}

STREAMJAM_HOOK int pthread_cond_signal(pthread_cond_t* condition) noexcept {
  note_wake("pthread_cond_signal", streamjam::WaitKind::condition, condition);
  return STREAMJAM_NEXT(pthread_cond_signal)(condition);
}

STREAMJAM_HOOK int pthread_cond_broadcast(pthread_cond_t* condition) noexcept {
  note_wake("pthread_cond_broadcast", streamjam::WaitKind::condition, condition);
  return STREAMJAM_NEXT(pthread_cond_broadcast)(condition);
}

STREAMJAM_HOOK int cnd_signal(cnd_t* condition) {
  note_wake("cnd_signal", streamjam::WaitKind::condition, condition);
  return STREAMJAM_NEXT(cnd_signal)(condition);
}

STREAMJAM_HOOK int cnd_broadcast(cnd_t* condition) {
  note_wake("cnd_broadcast", streamjam::WaitKind::condition, condition);
  return STREAMJAM_NEXT(cnd_broadcast)(condition);
}

STREAMJAM_HOOK int pthread_cond_destroy(pthread_cond_t* condition) noexcept {
  const auto destroy = [=] { return STREAMJAM_NEXT(pthread_cond_destroy)(condition); };
  // The three lowest bits of this word are flags, and the others count the waiters.
  const bool has_waiters = streamjam::load(condition->__data.__wrefs) >> 3U != 0;
  if (!has_waiters) return destroy();
  return wait_in("pthread_cond_destroy",
                 {.object = number_of(condition), .kind = streamjam::WaitKind::condition_destroy}, destroy);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
