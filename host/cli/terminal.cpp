#include "host/cli/terminal.hpp"

#include <unistd.h>

#include <atomic>
#include <csignal>
#include <iostream>
#include <tuple>

#include "common/text/format.hpp"

namespace streamjam {
namespace {

std::atomic<int> caught = 0;

}  // namespace

void catch_interrupts() {
  struct sigaction action{};
  action.sa_handler = [](int signal) { caught = signal; };
  action.sa_flags = static_cast<int>(SA_RESETHAND);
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
