// Waits that something outside the process ends: time, input, a signal or a child. They are no part of any
// hang, but they tell an idle thread from a stuck one, and give its stack with no signal sent.

#include <poll.h>
#include <sys/epoll.h>
#include <sys/resource.h>
#include <sys/select.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <ctime>

#include "device/inject/waits/waiting.hpp"

using namespace streamjam::inject;
using streamjam::WaitKind;

// NOLINTBEGIN(bugprone-macro-parentheses): `arguments` brings its own.
// `subject` is a descriptor, a process id, or -1.
#define STREAMJAM_OUTSIDE_WAIT(result, function, wait_kind, subject, parameters, arguments)                 \
  STREAMJAM_HOOK result function parameters {                                                               \
    return wait_in(#function, {.object = static_cast<std::uint64_t>(subject), .kind = WaitKind::wait_kind}, \
                   [=] { return STREAMJAM_NEXT(function) arguments; });                                     \
  }
// NOLINTEND(bugprone-macro-parentheses)

// clang-format off
// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name,concurrency-mt-unsafe): these are glibc's.
STREAMJAM_OUTSIDE_WAIT(ssize_t, read, input_output, file, (int file, void* data, size_t size), (file, data, size))
STREAMJAM_OUTSIDE_WAIT(ssize_t, write, input_output, file, (int file, const void* data, size_t size), (file, data, size))
STREAMJAM_OUTSIDE_WAIT(ssize_t, recv, input_output, file, (int file, void* data, size_t size, int flags), (file, data, size, flags))
STREAMJAM_OUTSIDE_WAIT(ssize_t, send, input_output, file, (int file, const void* data, size_t size, int flags), (file, data, size, flags))
STREAMJAM_OUTSIDE_WAIT(ssize_t, recvmsg, input_output, file, (int file, msghdr* message, int flags), (file, message, flags))
STREAMJAM_OUTSIDE_WAIT(ssize_t, recvfrom, input_output, file,
                       (int file, void* data, size_t size, int flags, sockaddr* peer, socklen_t* length),
                       (file, data, size, flags, peer, length))
STREAMJAM_OUTSIDE_WAIT(int, accept, input_output, file, (int file, sockaddr* peer, socklen_t* length), (file, peer, length))
STREAMJAM_OUTSIDE_WAIT(int, accept4, input_output, file, (int file, sockaddr* peer, socklen_t* length, int flags),
                       (file, peer, length, flags))

STREAMJAM_OUTSIDE_WAIT(int, poll, input_output, -1, (pollfd* files, nfds_t count, int time), (files, count, time))
STREAMJAM_OUTSIDE_WAIT(int, ppoll, input_output, -1,
                       (pollfd* files, nfds_t count, const timespec* time, const sigset_t* mask), (files, count, time, mask))
STREAMJAM_OUTSIDE_WAIT(int, select, input_output, -1, (int count, fd_set* in, fd_set* out, fd_set* other, timeval* time),
                       (count, in, out, other, time))
STREAMJAM_OUTSIDE_WAIT(int, pselect, input_output, -1,
                       (int count, fd_set* in, fd_set* out, fd_set* other, const timespec* time, const sigset_t* mask),
                       (count, in, out, other, time, mask))
STREAMJAM_OUTSIDE_WAIT(int, epoll_wait, input_output, -1, (int file, epoll_event* events, int most, int time),
                       (file, events, most, time))
STREAMJAM_OUTSIDE_WAIT(int, epoll_pwait, input_output, -1,
                       (int file, epoll_event* events, int most, int time, const sigset_t* mask), (file, events, most, time, mask))

STREAMJAM_OUTSIDE_WAIT(int, nanosleep, sleep, -1, (const timespec* time, timespec* left), (time, left))
STREAMJAM_OUTSIDE_WAIT(int, usleep, sleep, -1, (useconds_t time), (time))

STREAMJAM_OUTSIDE_WAIT(int, pause, signal, -1, (), ())
STREAMJAM_OUTSIDE_WAIT(int, sigsuspend, signal, -1, (const sigset_t* mask), (mask))
STREAMJAM_OUTSIDE_WAIT(int, sigwait, signal, -1, (const sigset_t* wanted, int* got), (wanted, got))
STREAMJAM_OUTSIDE_WAIT(int, sigwaitinfo, signal, -1, (const sigset_t* wanted, siginfo_t* got), (wanted, got))
STREAMJAM_OUTSIDE_WAIT(int, sigtimedwait, signal, -1, (const sigset_t* wanted, siginfo_t* got, const timespec* time),
                       (wanted, got, time))

STREAMJAM_OUTSIDE_WAIT(pid_t, wait, process, -1, (int* status), (status))
STREAMJAM_OUTSIDE_WAIT(pid_t, waitpid, process, child, (pid_t child, int* status, int flags), (child, status, flags))
STREAMJAM_OUTSIDE_WAIT(int, waitid, process, type == P_PID ? child : -1, (idtype_t type, id_t child, siginfo_t* got, int flags),
                       (type, child, got, flags))
// clang-format on

// glibc declares these two as throwing nothing, though a thread can be cancelled in them.
STREAMJAM_HOOK pid_t streamjam_wait4(pid_t child, int* status, int flags, rusage* usage) asm("wait4");
pid_t streamjam_wait4(pid_t child, int* status, int flags, rusage* usage) {
  using Wait4 = pid_t (*)(pid_t, int*, int, rusage*);
  return wait_in("wait4", {.object = static_cast<std::uint64_t>(child), .kind = WaitKind::process}, [=] {
    return reinterpret_cast<Wait4>(Next<"wait4">::address())(child, status, flags, usage);
  });
}

STREAMJAM_HOOK pid_t streamjam_wait3(int* status, int flags, rusage* usage) asm("wait3");
pid_t streamjam_wait3(int* status, int flags, rusage* usage) {
  return streamjam_wait4(-1, status, flags, usage);
}

// These two tell of an interruption by their result, which is turned into the -1 that wait_in looks for.
STREAMJAM_HOOK int clock_nanosleep(clockid_t clock, int flags, const timespec* time, timespec* left) {
  int result = 0;
  const int error = errno;
  wait_in("clock_nanosleep", {.kind = WaitKind::sleep}, [&] {
    errno = result = STREAMJAM_NEXT(clock_nanosleep)(clock, flags, time, left);
    return result == 0 ? 0 : -1;
  });
  errno = error;
  return result;
}

STREAMJAM_HOOK unsigned sleep(unsigned seconds) {
  wait_in("sleep", {.kind = WaitKind::sleep},
          [&] { return (seconds = STREAMJAM_NEXT(sleep)(seconds)) == 0 ? 0 : -1; });
  return seconds;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name,concurrency-mt-unsafe)
