#include "device/inject/process/signals.hpp"

#include <unistd.h>

#include <csetjmp>
#include <csignal>
#include <span>

#include "device/inject/core/attach.hpp"
#include "device/inject/core/next.hpp"
#include "device/inject/core/sites.hpp"
#include "device/inject/core/threads.hpp"
#include "device/inject/python/python.hpp"

namespace streamjam::inject {
namespace {

using namespace std::chrono_literals;

constexpr std::array taken_signals{SIGSEGV, SIGBUS, SIGILL,  SIGFPE,  SIGABRT,     SIGTERM,
                                   SIGINT,  SIGHUP, SIGQUIT, SIGALRM, stack_signal};

constinit std::atomic<bool> takes_signals = false;
/// The thread that is handling a fatal signal, or 0.
constinit std::atomic<pid_t> dying_thread = 0;
/// Where to go on if reading this thread's stack faults.
[[gnu::tls_model("initial-exec")]] constinit thread_local sigjmp_buf* after_fault = nullptr;

template <typename Condition>
void pause_until(Condition is_true, Duration patience) {
  const timespec moment{.tv_nsec = 200'000};
  for (const auto give_up = Clock::now() + patience; !is_true() && Clock::now() < give_up;)
    STREAMJAM_NEXT(nanosleep)(&moment, nullptr);
}

/// A signal may come at any instruction, where the tables for unwinding or the interpreter's frames are
/// wrong.
Id interrupted_site() {
  const python::CarefulReads careful_reads;
  sigjmp_buf recovery;
  volatile Id site = no_id;
  const bool was_inside = std::exchange(this_thread.is_inside, true);
  // NOLINTNEXTLINE(modernize-avoid-setjmp-longjmp): nothing else leaves a handler of SIGSEGV.
  if (sigsetjmp(recovery, 1) == 0) {
    after_fault = &recovery;
    site = unwind_site("");
  }
  after_fault = nullptr;
  this_thread.is_inside = was_inside;
  return site;
}

Id record_own_stack() {
  ThreadRecord* record = thread_record();
  if (record == nullptr) return no_id;
  record->seen_at = interrupted_site();
  store(record->seen, stamp_now());
  return record->seen_at;
}

void record_other_stacks() {
  if (!load(trace().answers_stack_signal)) return;
  const Stamp asked = stamp_now();
  const auto threads = std::span(trace().threads.records).first(trace().threads.size());
  const auto is_to_answer = [](const ThreadRecord& thread) {
    return load(thread.id) > 0 && &thread != this_thread.record &&
           (!thread.is_helper || thread.callback != 0) && load(thread.wait.since) == 0;
  };
  for (const ThreadRecord& thread : threads) {
    if (is_to_answer(thread)) tgkill(getpid(), thread.id, stack_signal);
  }
  const auto is_awaited = [&](const ThreadRecord& thread) {
    return is_to_answer(thread) && load(thread.seen) < asked;
  };
  pause_until([&] { return std::ranges::none_of(threads, is_awaited); }, 100ms);
}

void die_of(int signal) {
  struct sigaction fatal{};
  fatal.sa_handler = SIG_DFL;
  STREAMJAM_NEXT(sigaction)(signal, &fatal, nullptr);
  // A fault stays pending until the handler returns, so that a core dump shows the instruction that caused
  // it. Another signal must not: the mask that is then put back may block it.
  sigset_t only;
  sigemptyset(&only);
  sigaddset(&only, signal);
  pthread_sigmask(is_fault(signal) ? SIG_BLOCK : SIG_UNBLOCK, &only, nullptr);
  raise(signal);
}

void on_signal(int signal) {
  // NOLINTNEXTLINE(modernize-avoid-setjmp-longjmp): see interrupted_site.
  if (after_fault != nullptr && (signal == SIGSEGV || signal == SIGBUS)) siglongjmp(*after_fault, 1);
  const KeepsErrno keeps_errno;
  const bool is_followed = attached_trace != nullptr && is_own_process();
  pid_t nobody = 0;
  if (is_followed && signal == stack_signal) {
    this_thread.was_asked_for_stack = true;
    record_own_stack();
  } else if (is_followed && dying_thread.compare_exchange_strong(nobody, gettid())) {
    note_incident({.kind = IncidentKind::fatal_signal, .site = record_own_stack(), .number = signal});
    record_other_stacks();
  }
  if (is_followed) stand_by_if_dying();
  if (signal != stack_signal) die_of(signal);
}

bool is_taken(int signal) {
  return takes_signals && std::ranges::count(taken_signals, signal) > 0;
}

void take(int signal) {
  struct sigaction action{};
  action.sa_handler = on_signal;
  // A thread whose stack has overflowed can handle that only on another stack, if the program gave it one.
  action.sa_flags = SA_RESTART | SA_NODEFER | (signal == SIGSEGV ? SA_ONSTACK : 0);
  sigfillset(&action.sa_mask);
  sigdelset(&action.sa_mask, SIGSEGV);
  sigdelset(&action.sa_mask, SIGBUS);
  STREAMJAM_NEXT(sigaction)(signal, &action, nullptr);
}

/// Call it when the program has set a signal's handler.
void follow_change(int signal, sighandler_t handler) {
  if (!is_taken(signal)) return;
  if (handler == SIG_DFL) take(signal);
  if (signal == stack_signal && attached_trace != nullptr && is_own_process())
    store(trace().answers_stack_signal, handler == SIG_DFL);
}

sighandler_t after_setting(int signal, sighandler_t handler, sighandler_t before) {
  if (before != SIG_ERR) follow_change(signal, handler);
  return before == on_signal ? SIG_DFL : before;
}

}  // namespace

void take_default_signals() {
  // The first process of a container is not ended by a signal that it leaves at its default.
  takes_signals = getpid() != 1;
  for (const int signal : taken_signals) {
    struct sigaction present{};
    if (STREAMJAM_NEXT(sigaction)(signal, nullptr, &present) == 0) follow_change(signal, present.sa_handler);
  }
}

void stand_by_if_dying() {
  if (dying_thread != 0 && dying_thread != gettid()) pause_until([] { return false; }, 1s);
}

}  // namespace streamjam::inject

using namespace streamjam::inject;

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): glibc's names are reserved.
STREAMJAM_HOOK int sigaction(int signal, const struct sigaction* action, struct sigaction* before) noexcept {
  // The two may be one structure.
  const sighandler_t handler = action != nullptr ? action->sa_handler : SIG_ERR;
  const int result = STREAMJAM_NEXT(sigaction)(signal, action, before);
  if (result != 0) return result;
  if (action != nullptr) follow_change(signal, handler);
  if (before != nullptr && before->sa_handler == on_signal) *before = {};
  return result;
}

STREAMJAM_HOOK sighandler_t signal(int number, sighandler_t handler) noexcept {
  return after_setting(number, handler, STREAMJAM_NEXT(signal)(number, handler));
}

// This is signal() in a program that was built as strict ISO C.
STREAMJAM_HOOK sighandler_t __sysv_signal(int number, sighandler_t handler) noexcept {
  return after_setting(number, handler, STREAMJAM_NEXT(__sysv_signal)(number, handler));
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
