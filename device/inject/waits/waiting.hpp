#pragma once

#include <cerrno>

#include "device/inject/core/next.hpp"
#include "device/inject/history/steps.hpp"
#include "device/inject/waits/gil.hpp"

// Each hook in this layer says in the thread's record what it is about to wait for, and then makes the
// program's own call unchanged. A thread may be cancelled in that call, so no hook has a destructor to run.
namespace streamjam::inject {

/// Returns the wait that a signal's handler has interrupted to make this one, for end_wait to put back.
WaitRecord begin_wait(ThreadRecord& record, const char* function, WaitRecord wait);
void end_wait(const WaitRecord& interrupted = {});

/// Adds a wait for another thread to the dependencies.
void note_wait(const char* function, const WaitRecord& wait);
/// Adds the wake-up that this thread is about to give to the dependencies and the history.
void note_wake(const char* function, WaitKind kind, const volatile void* object);

/// Makes `call`, which may block. If it fails with EINTR because the watcher asked for the thread's stack
/// just as it began, it is made again.
template <typename Call>
auto wait_in(const char* function, const WaitRecord& wait, Call call) {
  ThreadRecord* record = record_in_program();
  if (record == nullptr) return call();
  // A lock's own hook makes its step, whether the lock is free or not.
  const Ender ender = row_of(wait.kind).ender;
  const Step step = ender == Ender::holder || is_part_of_gil(wait.object)
                        ? Step()
                        : begin_step(function, {wait.kind == WaitKind::condition ? wait.partner : 0});
  if (ender == Ender::any_thread) note_wait(function, wait);
  const WaitRecord interrupted = begin_wait(*record, function, wait);
  const int error = errno;
  this_thread.was_asked_for_stack = false;
  auto result = call();
  while (std::exchange(this_thread.was_asked_for_stack, false) && result == -1 && errno == EINTR) {
    errno = error;
    result = call();
  }
  end_wait(interrupted);
  end_step(step, {.kind = EventKind::wait,
                  .wait = wait.kind,
                  .has_deadline = wait.has_deadline,
                  .object = wait.object,
                  .partner = wait.partner});
  return result;
}

}  // namespace streamjam::inject
