#include "host/attach/paused_threads.hpp"

#include <elf.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>

#include <algorithm>
#include <system_error>
#include <thread>

namespace streamjam::watched {
namespace {

/// The kernel makes most calls again after a pause. These would fail with EINTR, or do so on a socket with a
/// timeout.
bool would_fail_after_pause(long call) {
#ifdef SYS_epoll_wait
  if (call == SYS_epoll_wait) return true;
#endif
  constexpr std::array<long, 11> calls{SYS_epoll_pwait, SYS_epoll_pwait2, SYS_rt_sigtimedwait, SYS_semop,
                                       SYS_semtimedop,  SYS_io_getevents, SYS_accept,          SYS_accept4,
                                       SYS_connect,     SYS_recvfrom,     SYS_recvmsg};
  return std::ranges::count(calls, call) > 0;
}

/// A thread that sleeps deep in a driver may not stop for a long time.
void await_stop(pid_t process, PausedThreads::Thread& thread, Clock::time_point give_up) {
  int status = 0;
  pid_t found = 0;
  while ((found = waitpid(thread.id, &status, __WALL | WNOHANG)) == 0 && Clock::now() < give_up)
    std::this_thread::sleep_for(std::chrono::microseconds(100));
  if (found != thread.id || !WIFSTOPPED(status)) return;
  if (status >> 16 == 0) thread.signal = WSTOPSIG(status);
  // A thread that had been woken by the last pause, and had yet to get a core, shows its call only now.
  thread.call = system_call_of(process, thread.id);
  user_regs_struct registers{};
  iovec room{&registers, sizeof registers};
  if (ptrace(PTRACE_GETREGSET, thread.id, NT_PRSTATUS, &room) == 0) thread.registers = registers;
}

}  // namespace

PausedThreads::PausedThreads(pid_t process, bool spares_sleepers) {
  std::vector<pid_t> ids = threads_of(process);
  std::ranges::stable_partition(ids, [&](pid_t id) { return id == process; });
  int refusal = 0;
  for (const pid_t id : ids) {
    Thread thread{id, system_call_of(process, id)};
    if (!spares_sleepers || !thread.call || !would_fail_after_pause(thread.call->number)) {
      thread.is_traced = ptrace(PTRACE_SEIZE, id, nullptr, nullptr) == 0;
      if (!thread.is_traced && errno != ESRCH) refusal = errno;
      if (!thread.is_traced) continue;
      ptrace(PTRACE_INTERRUPT, id, nullptr, nullptr);
    }
    threads.push_back(thread);
  }
  if (refusal != 0 && std::ranges::none_of(threads, &Thread::is_traced))
    throw std::system_error(refusal, std::generic_category());
  const auto give_up = Clock::now() + std::chrono::milliseconds(250);
  for (Thread& thread : threads) {
    if (thread.is_traced) await_stop(process, thread, give_up);
  }
}

PausedThreads::~PausedThreads() {
  for (const Thread& thread : threads) {
    if (thread.is_traced) ptrace(PTRACE_DETACH, thread.id, nullptr, thread.signal);
  }
}

}  // namespace streamjam::watched
