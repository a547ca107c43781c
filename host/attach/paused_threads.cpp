#include "host/attach/paused_threads.hpp"

#include <elf.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <system_error>
#include <thread>

#include "common/text/format.hpp"

namespace streamjam::watched {
namespace {

/// The kernel makes most calls again after a pause. These would fail with EINTR, do so on a socket with a
/// timeout, or write only a part.
bool would_fail_after_pause(pid_t thread, const SystemCall& call) {
#ifdef SYS_epoll_wait
  if (call.number == SYS_epoll_wait) return true;
#endif
  std::error_code error;
  if (call.number == SYS_read || call.number == SYS_readv)
    return std::filesystem::is_socket(text("/proc/{}/fd/{}", thread, call.arguments[0]), error);
  constexpr std::array<long, 17> calls{
      SYS_epoll_pwait, SYS_epoll_pwait2, SYS_rt_sigtimedwait, SYS_semop,    SYS_semtimedop, SYS_io_getevents,
      SYS_accept,      SYS_accept4,      SYS_connect,         SYS_recvfrom, SYS_recvmsg,    SYS_recvmmsg,
      SYS_sendto,      SYS_sendmsg,      SYS_sendmmsg,        SYS_write,    SYS_writev};
  return std::ranges::count(calls, call.number) > 0;
}

/// A thread that did not stop in time for the last pause is still traced.
bool seize(pid_t thread) {
  if (ptrace(PTRACE_SEIZE, thread, nullptr, nullptr) == 0) return true;
  const int error = errno;
  const bool is_ours = numbers_in_status(thread, "TracerPid") == std::vector<std::int64_t>{getpid()};
  errno = error;
  return is_ours;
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
    if (!spares_sleepers || !thread.call || !would_fail_after_pause(id, *thread.call)) {
      thread.is_traced = seize(id);
      if (!thread.is_traced && errno == ESRCH) continue;
      if (!thread.is_traced) refusal = errno;
      if (thread.is_traced) ptrace(PTRACE_INTERRUPT, id, nullptr, nullptr);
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
