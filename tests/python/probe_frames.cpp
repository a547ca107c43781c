// Lets a Python test ask for its own frames. probe.py declares these functions.

#include <ucontext.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstdio>
#include <cstdlib>

#include "tests/python/stack_text.hpp"

namespace python = streamjam::inject::python;
using streamjam::testing::stack_text;

namespace {

bool had_frames_at_load = false;
std::atomic<bool> is_stepping = false;
std::atomic<long> steps_with_frames = 0;
std::atomic<long> rounds_of_reading = 0;

[[gnu::constructor]] void load_probe() {
  python::look_for_interpreter();
  had_frames_at_load = python::stack_key() != 0 || !stack_text().empty();
}

const char* kept(std::string text) {
  thread_local std::string last;
  last = std::move(text);
  return last.c_str();
}

void read_at_this_instruction(int /*signal*/, siginfo_t* /*info*/, [[maybe_unused]] void* context) {
  const python::CarefulReads careful_reads;
  bool has_frames = false;
  python::visit_frames(
      2, [](const python::Frame&, void* found) { *static_cast<bool*>(found) = true; }, &has_frames);
  if (has_frames) ++steps_with_frames;
#ifdef __x86_64__
  constexpr greg_t trap_flag = 0x100;
  greg_t& flags = static_cast<ucontext_t*>(context)->uc_mcontext.gregs[REG_EFL];
  flags = is_stepping ? flags | trap_flag : flags & ~trap_flag;
#endif
}

}  // namespace

extern "C" {

const char* probe_unsupported_version() {
  return kept(std::string(python::unsupported_version()));
}
bool probe_had_frames_at_load() {
  return had_frames_at_load;
}
bool probe_is_interpreter_code(const void* address) {
  return python::is_interpreter_code(address);
}
std::uint64_t probe_key() {
  return python::stack_key();
}
const char* probe_stack(int most) {
  return kept(stack_text(most));
}

std::uint64_t probe_careful_key() {
  const python::CarefulReads careful_reads;
  return python::stack_key();
}

const char* probe_careful_stack(int most) {
  const python::CarefulReads careful_reads;
  return probe_stack(most);
}

bool probe_native_thread_has_frames() {
  bool has_frames = true;
  const auto look = [](void* result) -> void* {
    *static_cast<bool*>(result) = python::stack_key() != 0 || !stack_text().empty();
    return nullptr;
  };
  pthread_t thread{};
  if (pthread_create(&thread, nullptr, look, &has_frames) == 0) pthread_join(thread, nullptr);
  return has_frames;
}

/// From now on, a signal's handler reads this thread's frames after every machine instruction.
void probe_start_stepping() {
  struct sigaction action{};
  action.sa_sigaction = read_at_this_instruction;
  action.sa_flags = SA_SIGINFO;
  sigaction(SIGTRAP, &action, nullptr);
  is_stepping = true;
  static_cast<void>(raise(SIGTRAP));
}

long probe_stop_stepping() {
  is_stepping = false;
  return steps_with_frames;
}

void probe_read_for_ever() {
  while (true) {
    python::stack_key();
    stack_text();
    ++rounds_of_reading;
  }
}

/// When the interpreter has been finalized, lets the readers go on for a while, and prints this thread's key.
void probe_report_at_exit() {
  static_cast<void>(std::atexit([] {
    for (const long enough = rounds_of_reading + 1000; rounds_of_reading < enough;) usleep(1000);
    std::printf("key %lu, frames '%s'\n", python::stack_key(), stack_text().c_str());
  }));
}
}
