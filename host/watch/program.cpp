#include "host/watch/program.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include <algorithm>
#include <thread>

#include "host/kernels/debugger.hpp"
#include "host/process/proc_files.hpp"
#include "host/process/start_process.hpp"

// NOLINTBEGIN(concurrency-mt-unsafe): the watcher has one thread.
namespace streamjam::watched {
namespace {

using namespace std::chrono_literals;

/// Every signal except those that report a fault in this process, and those with which a terminal stops a
/// background job.
sigset_t signals_to_take() {
  sigset_t signals;
  sigfillset(&signals);
  for (const int left : {SIGTTIN, SIGTTOU, SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS})
    sigdelset(&signals, left);
  return signals;
}

/// Raises a signal that this process may keep blocked, and unblocks it long enough for it to take effect.
void take_default_action(int signal) {
  sigset_t only;
  sigemptyset(&only);
  sigaddset(&only, signal);
  raise(signal);
  sigset_t before;
  sigprocmask(SIG_UNBLOCK, &only, &before);
  sigprocmask(SIG_SETMASK, &before, nullptr);
}

bool asks_to_end(int signal) {
  return signal == SIGINT || signal == SIGTERM || signal == SIGHUP || signal == SIGQUIT;
}

bool is_pending(int signal) {
  sigset_t pending;
  return sigpending(&pending) == 0 && sigismember(&pending, signal) == 1;
}

/// A shell with job control puts each job in a group of its own, on the shell's terminal.
bool is_a_shells_job() {
  const pid_t parent = getppid();
  return getsid(parent) == getsid(0) && getpgid(parent) != getpgrp() &&
         Descriptor(open("/dev/tty", O_RDONLY | O_NONBLOCK | O_CLOEXEC)).get() >= 0;
}

struct Settings {
  sighandler_t on_child = nullptr;
  sigset_t mask{};
  rlimit files{};
};

/// Returns what it has changed.
Settings take_over(const sigset_t& signals) {
  // So that kill_all finds a process whose parent has ended.
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  Settings before{.on_child = std::signal(SIGCHLD, SIG_DFL)};
  sigprocmask(SIG_BLOCK, &signals, &before.mask);
  // Each watched process costs two descriptors.
  getrlimit(RLIMIT_NOFILE, &before.files);
  const rlimit most{before.files.rlim_max, before.files.rlim_max};
  setrlimit(RLIMIT_NOFILE, &most);
  return before;
}

}  // namespace

Program::Program(std::vector<std::string> command, const std::map<std::string, std::string>& variables,
                 int own_signal, const std::optional<std::array<int, 3>>& streams)
    : own_signal_(own_signal), taken_(signals_to_take()) {
  // Each command gets the settings that this process had before the first.
  static const Settings original = take_over(taken_);
  id_ = start_users_program(std::move(command), variables, [&] {
    for (int stream = 0; streams && stream <= STDERR_FILENO; ++stream) dup2(streams->at(stream), stream);
    setrlimit(RLIMIT_NOFILE, &original.files);
    std::signal(SIGCHLD, original.on_child);
    sigprocmask(SIG_SETMASK, &original.mask, nullptr);
  });
}

Program::Waking Program::wait(Duration time) {
  const timespec limit{time / 1s, (time % 1s).count()};
  siginfo_t sender{};
  const auto start = Clock::now();
  const int signal = sigtimedwait(&taken_, &sender, &limit);
  if (asks_to_end(signal)) ending_signal_ = signal;
  if (signal > 0 && signal != own_signal_ && !status_) pass_on(sender);
  // A job stops only if its command does, since the command may handle or ignore the signal.
  if (signal == SIGTSTP && (status_ || !is_a_shells_job())) take_default_action(signal);
  if (status_ && asks_to_end(signal)) return Waking::interrupted;
  if (const int stop = reap(); stop != 0 && is_a_shells_job()) stop_with_command(stop);
  if (signal == own_signal_) return Waking::own_signal;
  if (asks_to_end(signal)) return Waking::ending_signal;
  return signal == SIGCONT || Clock::now() - start > time + 1s ? Waking::resumed : Waking::as_usual;
}

void Program::pass_on(const siginfo_t& signal) {
  const bool is_for_the_group = signal_origin_.has_also_got(signal.si_signo);
  const bool is_from_a_process = signal.si_code <= 0;
  if (signal.si_signo == SIGCHLD ||
      (is_from_a_process &&
       (signal.si_pid == getpid() || signal.si_pid == id_ || (waker_ != 0 && signal.si_pid == waker_))))
    return;
  // A terminal signals the whole group, but tells only a session's leader that it has hung up.
  const bool is_for_this_process = is_from_a_process || (signal.si_signo == SIGHUP && getsid(0) == getpid());
  if (is_for_the_group ? getpgid(id_) != getpgrp() : is_for_this_process) kill(id_, signal.si_signo);
}

int Program::reap() {
  constexpr std::size_t most_orphans = 1024;
  int stop = 0;
  int status = 0;
  for (pid_t child = 0; (child = waitpid(-1, &status, WNOHANG | WUNTRACED)) > 0;) {
    if (child == id_ && !status_) {
      stop = WIFSTOPPED(status) ? WSTOPSIG(status) : 0;
      if (stop == 0) status_ = status;
    } else if (!WIFSTOPPED(status)) {
      orphans_.emplace_front(child, status);
      if (orphans_.size() > most_orphans) orphans_.pop_back();
    }
  }
  return stop;
}

// The shell waits for this process, and takes the terminal back only once it has stopped.
void Program::stop_with_command(int signal) {
  // The job has been resumed already, and to stop now would discard that signal.
  if (is_pending(SIGCONT)) return;
  try {
    // Someone may resume or kill the command alone, and a stopped process would not notice.
    waker_ = fork_process([this] {
      for (;; std::this_thread::sleep_for(100ms)) {
        if (!state_of_process(id_).is_stopped) kill(getppid(), SIGCONT);
      }
    });
  } catch (const std::system_error&) {
    waker_ = 0;
  }
  take_default_action(signal);
  if (waker_ != 0) kill_and_reap(waker_);
}

std::optional<int> Program::status_of(pid_t process) const {
  if (process == id_) return status_;
  const auto orphan = std::ranges::find(orphans_, process, &std::pair<pid_t, int>::first);
  return orphan != orphans_.end() ? std::optional(orphan->second) : std::nullopt;
}

std::vector<pid_t> Program::processes() const {
  std::vector<pid_t> all = descendants_of(getpid());
  std::erase_if(all, [&](pid_t process) {
    return process == waker_ || process == signal_origin_.id() || DebuggerLook::is_part_of_one(process);
  });
  return all;
}

void Program::kill_all() {
  for (const auto give_up = Clock::now() + 10s; Clock::now() < give_up; std::this_thread::sleep_for(10ms)) {
    const auto descendants = descendants_of(getpid());
    for (const pid_t process : descendants) kill(process, SIGKILL);
    if (!status_) kill(id_, SIGKILL);
    reap();
    if (descendants.empty() && status_) return;
  }
}

void let_go_of(int stream) {
  // A stream that was closed from the start has a close-on-exec stand-in, which the command does not share.
  if (fcntl(stream, F_GETFD) != 0) return;
  const Descriptor nowhere(open("/dev/null", O_RDWR | O_CLOEXEC));
  if (nowhere.get() >= 0) dup2(nowhere.get(), stream);
}

int pass_on_end(int status) {
  if (!WIFSIGNALED(status)) return WEXITSTATUS(status);
  const int signal = WTERMSIG(status);
  // A core dump of this process would replace the program's.
  prctl(PR_SET_DUMPABLE, 0);
  std::signal(signal, SIG_DFL);
  take_default_action(signal);
  return 128 + signal;
}

}  // namespace streamjam::watched
// NOLINTEND(concurrency-mt-unsafe)
