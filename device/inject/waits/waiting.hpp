#pragma once

#include <cerrno>

#include "device/inject/core/next.hpp"
#include "device/inject/core/threads.hpp"

// Each hook in this layer says in the thread's record what it is about to wait for, and then makes the
// program's own call unchanged. A thread may be cancelled in that call, so no hook has a destructor to run.
namespace streamjam::inject {

inline std::uint64_t number_of(const volatile void* object) {
  return reinterpret_cast<std::uintptr_t>(object);
}

/// Returns the wait that a signal's handler has interrupted to make this one, for end_wait to put back.
WaitRecord begin_wait(ThreadRecord& record, const char* function, WaitRecord wait);
void end_wait(const WaitRecord& interrupted = {});

/// Makes `call`, which may block. If it fails with EINTR because the watcher asked for the thread's stack
/// just as it began, it is made again.
template <typename Call>
auto wait_in(const char* function, const WaitRecord& wait, Call call) {
  ThreadRecord* record = record_in_program();
  if (record == nullptr) return call();
  const WaitRecord interrupted = begin_wait(*record, function, wait);
  const int error = errno;
  this_thread.was_asked_for_stack = false;
  auto result = call();
  while (std::exchange(this_thread.was_asked_for_stack, false) && result == -1 && errno == EINTR) {
    errno = error;
    result = call();
  }
  end_wait(interrupted);
  return result;
}

}  // namespace streamjam::inject
