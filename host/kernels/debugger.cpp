#include "host/kernels/debugger.hpp"

#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <algorithm>
#include <csignal>
#include <filesystem>
#include <fstream>
#include <set>
#include <sstream>
#include <thread>

#include "common/input/input_error.hpp"
#include "common/text/format.hpp"
#include "common/text/units.hpp"
#include "host/kernels/debugger_output.hpp"
#include "host/process/proc_files.hpp"
#include "host/process/ptrace_access.hpp"
#include "host/process/start_process.hpp"

namespace streamjam::watched {
namespace {

using namespace std::chrono_literals;

constexpr Duration debuggers_deadline = 8s;

/// Each guard leads a session, which its debugger shares.
std::set<pid_t>& guards() {
  static std::set<pid_t> all;
  return all;
}

/// When its back end fails, cuda-gdb kills the whole process group of what it had attached to. From now on
/// this process can send SIGKILL neither to a group nor to `process`.
void forbid_killing(pid_t process) {
  constexpr auto load_word = BPF_LD | BPF_W | BPF_ABS;
  constexpr auto if_equal = BPF_JMP | BPF_JEQ | BPF_K;
  constexpr std::uint32_t least_negative = 0x80000000;
  std::array<sock_filter, 10> rules{{
      {load_word, 0, 0, offsetof(seccomp_data, nr)},
      {if_equal, 0, 7, SYS_kill},
      {load_word, 0, 0, offsetof(seccomp_data, args) + sizeof(std::uint64_t)},
      {if_equal, 0, 5, SIGKILL},
      {load_word, 0, 0, offsetof(seccomp_data, args)},
      {if_equal, 2, 0, static_cast<std::uint32_t>(process)},
      {if_equal, 1, 0, 0},
      {BPF_JMP | BPF_JGE | BPF_K, 0, 1, least_negative},
      {BPF_RET | BPF_K, 0, 0, SECCOMP_RET_ERRNO | EPERM},
      {BPF_RET | BPF_K, 0, 0, SECCOMP_RET_ALLOW},
  }};
  const sock_fprog filter{rules.size(), rules.data()};
  prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
  prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter);
}

std::vector<std::string> command_line(const std::string& debugger, pid_t process) {
  std::vector<std::string> words{debugger, "-nx", "-batch"};
  // To read the symbols of a framework's libraries would take many seconds. end_late_debugger needs the last
  // two settings.
  for (const char* setting :
       {"set auto-solib-add off", "set auto-load off", "set unwindonsignal on", "handle SIGSTOP nopass"})
    words.insert(words.end(), {"-iex", setting});
  words.insert(words.end(), {"-p", std::to_string(process)});
  for (auto& command : debugger_commands()) words.insert(words.end(), {"-ex", std::move(command)});
  return words;
}

/// Nothing if it is still running after that time.
std::optional<int> status_within(pid_t child, Duration time) {
  for (const auto give_up = Clock::now() + time; Clock::now() < give_up; std::this_thread::sleep_for(5ms)) {
    if (int status = 0; waitpid(child, &status, WNOHANG) != 0) return status;
  }
  return std::nullopt;
}

/// cuda-gdb calls into the driver on the program's main thread, as it attaches and each time that it tries to
/// detach. If it left during such a call, the thread would crash on returning. A stop of the thread makes it
/// give the call up, and put the thread back as it was. On SIGTERM it detaches, and lets the GPU go on.
void end_late_debugger(pid_t debugger, pid_t process) {
  constexpr std::array signals{SIGSTOP, SIGSTOP, SIGSTOP, SIGTERM, SIGSTOP};
  for (const int signal : signals) {
    signal == SIGSTOP ? tgkill(process, process, signal) : kill(debugger, signal);
    if (status_within(debugger, DebuggerLook::longest_ending / std::ssize(signals))) return;
  }
  kill_and_reap(debugger);
}

void guard(const std::vector<std::string>& command, pid_t process, int output) {
  prctl(PR_SET_PDEATHSIG, 0);
  setsid();
  if (const int nothing = open("/dev/null", O_RDONLY); nothing >= 0) dup2(nothing, STDIN_FILENO);
  dup2(output, STDOUT_FILENO);
  dup2(output, STDERR_FILENO);
  const pid_t child = start_users_program(command, {{"DEBUGINFOD_URLS", ""}, {"LC_ALL", "C.UTF-8"}}, [&] {
    sigset_t none;
    sigemptyset(&none);
    pthread_sigmask(SIG_SETMASK, &none, nullptr);
    forbid_killing(process);
  });
  const auto status = status_within(child, debuggers_deadline);
  if (!status) end_late_debugger(child, process);
  // A debugger that did not detach may have left its SIGSTOP behind. While that is being delivered, it shows
  // neither as pending nor as a stop.
  if (status != 0 || has_pending_signal(process, SIGSTOP) || state_of_process(process).is_stopped)
    kill(process, SIGCONT);
}

/// With these, an attach would fail or do harm.
std::string obstacle_in_process(pid_t process) {
  if (state_of_process(process).is_stopped) return "the process is stopped";
  const auto tracer = numbers_in_status(process, "TracerPid");
  if (tracer.empty() || tracer.front() == 0) return "";
  return tracer.front() == getpid() ? "its main thread is busy in the kernel, and cannot be paused: try again"
                                    : why_not_traced(process);
}

}  // namespace

Debugger Debugger::find(const std::string& chosen) {
  if (chosen == "none") return {.obstacle = "leave out '--debugger none'"};
  auto paths = paths_for_program(chosen.empty() ? "cuda-gdb" : chosen);
  if (chosen.empty()) {
    // NOLINTNEXTLINE(concurrency-mt-unsafe): the watcher has one thread.
    if (const char* toolkit = std::getenv("CUDA_HOME")) paths.push_back(text("{}/bin/cuda-gdb", toolkit));
    paths.emplace_back("/usr/local/cuda/bin/cuda-gdb");
  }
  const auto found = std::ranges::find_if(paths, [](const std::string& path) {
    return access(path.c_str(), X_OK) == 0 && std::filesystem::is_regular_file(path);
  });
  if (found != paths.end()) return {.path = *found};
  if (!chosen.empty()) throw InputError(text("--debugger: '{}' is no program", chosen));
  return {.obstacle = "put cuda-gdb on the PATH, or name it with --debugger"};
}

DebuggerLook::DebuggerLook(const Debugger& debugger, pid_t process)
    : process_(process), output_(memfd_create("cuda-gdb", MFD_CLOEXEC)), obstacle_(debugger.obstacle) {
  if (obstacle_.empty()) obstacle_ = obstacle_in_process(process);
  if (!obstacle_.empty()) return;
  try {
    guard_ = fork_process([&] { guard(command_line(debugger.path, process), process, output_.get()); });
    guards().insert(guard_);
  } catch (const std::system_error& error) {
    obstacle_ = text("cuda-gdb could not be started: {}", error.what());
  }
}

std::optional<GpuView> DebuggerLook::result() const {
  if (!obstacle_.empty()) return GpuView{.obstacle = obstacle_};
  // The watcher's own loop may have reaped it.
  if (waitpid(guard_, nullptr, WNOHANG) == 0) {
    if (Clock::now() < began_ + debuggers_deadline) return std::nullopt;
    return GpuView{.obstacle = "cuda-gdb gave no answer in " + show_time(debuggers_deadline)};
  }
  guards().erase(guard_);
  std::ostringstream output;
  output << std::ifstream(text("/proc/self/fd/{}", output_.get())).rdbuf();
  GpuView view = read_debugger_output(output.view());
  if (!view.obstacle.empty() &&
      output.view().find("ptrace: Operation not permitted") != std::string_view::npos)
    view.obstacle = "cuda-gdb could not attach, since " + why_not_traced(process_);
  return view;
}

GpuView DebuggerLook::wait() const {
  for (;; std::this_thread::sleep_for(5ms)) {
    auto view = result();
    if (!view) continue;
    if (guards().erase(guard_) > 0) waitpid(guard_, nullptr, 0);
    return std::move(*view);
  }
}

bool DebuggerLook::is_part_of_one(pid_t process) {
  return !guards().empty() && (guards().contains(process) || guards().contains(getsid(process)));
}

}  // namespace streamjam::watched
