#include "host/watch/program.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <system_error>
#include <thread>

#include "common/input/input_error.hpp"
#include "common/text/format.hpp"
#include "host/watch/descriptor.hpp"
#include "host/watch/processes.hpp"

// NOLINTBEGIN(concurrency-mt-unsafe): the watcher has one thread.
namespace streamjam::watched {
namespace {

using namespace std::chrono_literals;

/// All but those that stop a job, which must stop this process too, and those of its own faults.
sigset_t signals_to_take() {
  sigset_t signals;
  sigfillset(&signals);
  for (const int left : {SIGTSTP, SIGTTIN, SIGTTOU, SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS})
    sigdelset(&signals, left);
  return signals;
}

/// In the child. Returns only if it fails.
void become(std::vector<std::string>& command, const std::map<std::string, std::string>& variables) {
  for (const auto& [name, value] : variables) setenv(name.c_str(), value.c_str(), 1);
  std::vector<char*> words(command.size() + 1);
  std::ranges::transform(command, words.begin(), [](std::string& word) { return word.data(); });
  execvp(command.front().c_str(), words.data());
}

}  // namespace

Program::Program(std::vector<std::string> command, const std::map<std::string, std::string>& variables,
                 int own_signal)
    : own_signal_(own_signal), taken_(signals_to_take()) {
  // So that kill_all finds a process whose parent has ended.
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  const auto on_child = std::signal(SIGCHLD, SIG_DFL);
  sigset_t mask;
  sigprocmask(SIG_BLOCK, &taken_, &mask);
  std::array<int, 2> ends{};
  const pid_t parent = getpid();
  id_ = pipe2(ends.data(), O_CLOEXEC) == 0 ? fork() : -1;
  if (id_ < 0) throw std::system_error(errno, std::generic_category(), "cannot start a process");
  if (id_ == 0) {
    std::signal(SIGCHLD, on_child);
    sigprocmask(SIG_SETMASK, &mask, nullptr);
    if (prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 && getppid() == parent) become(command, variables);
    const int error = errno;
    _exit(write(ends[1], &error, sizeof error) > 0 ? 1 : 2);
  }
  close(ends[1]);
  int error = 0;
  if (read(Descriptor(ends[0]).get(), &error, sizeof error) > 0) {
    waitpid(id_, nullptr, 0);
    throw InputError(text("cannot run '{}': {}", command.front(), std::generic_category().message(error)));
  }
  // Each watched process costs two descriptors.
  rlimit files{};
  getrlimit(RLIMIT_NOFILE, &files);
  files.rlim_cur = files.rlim_max;
  setrlimit(RLIMIT_NOFILE, &files);
}

Program::Waking Program::wait(Duration time) {
  const timespec limit{time / 1s, (time % 1s).count()};
  siginfo_t sender{};
  const auto start = Clock::now();
  const int signal = sigtimedwait(&taken_, &sender, &limit);
  // The terminal signals the whole group, and so has reached the command already. Its hang-up may not have.
  const bool is_from_a_process = sender.si_code <= 0 && sender.si_pid != getpid() && sender.si_pid != id_;
  if (signal > 0 && signal != own_signal_ && !status_ &&
      (is_from_a_process || (signal == SIGHUP && getsid(0) == getpid())))
    kill(id_, signal);
  reap();
  if (signal == own_signal_) return Waking::own_signal;
  return signal == SIGCONT || Clock::now() - start > time + 1s ? Waking::resumed : Waking::as_usual;
}

void Program::reap() {
  int status = 0;
  for (pid_t ended = 0; (ended = waitpid(-1, &status, WNOHANG)) > 0;) {
    if (ended == id_) status_ = status;
  }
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

int pass_on_end(int status) {
  if (!WIFSIGNALED(status)) return WEXITSTATUS(status);
  const int signal = WTERMSIG(status);
  // A core dump of this process would replace the program's.
  prctl(PR_SET_DUMPABLE, 0);
  std::signal(signal, SIG_DFL);
  sigset_t only;
  sigemptyset(&only);
  sigaddset(&only, signal);
  raise(signal);
  sigprocmask(SIG_UNBLOCK, &only, nullptr);
  return 128 + signal;
}

}  // namespace streamjam::watched
// NOLINTEND(concurrency-mt-unsafe)
