#include "host/cli/terminal.hpp"

#include <unistd.h>

#include <atomic>
#include <csignal>
#include <iostream>
#include <tuple>

#include "common/text/format.hpp"
#include "host/cli/commands.hpp"

namespace streamjam {
namespace {

std::atomic<int> caught = 0;

std::atomic<Clock::time_point> first_caught;

/// `timeout` and some CI runners send one request twice: to the process, and to its group.
void on_signal(int signal) {
  if (caught == 0) {
    first_caught = Clock::now();
    caught = signal;
  } else if (Clock::now() - first_caught.load() > std::chrono::milliseconds(200)) {
    _exit(exit_status::interrupted + signal);
  }
}

}  // namespace

void catch_interrupts() {
  struct sigaction action{};
  action.sa_handler = on_signal;
  for (const int signal : {SIGINT, SIGTERM}) sigaction(signal, &action, nullptr);
  // A caller that ignores SIGCHLD would make a crashed child vanish unseen.
  std::ignore = std::signal(SIGCHLD, SIG_DFL);
}

int caught_signal() {
  return caught;
}

Launcher interruptible_launcher() {
  return {.is_interrupted = [] { return caught != 0; }};
}

void show_progress(std::string_view line) {
  if (isatty(STDERR_FILENO) != 0) std::cerr << text("{}\x1b[K\r", line);
}

}  // namespace streamjam
