#pragma once

#include <sys/types.h>

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "common/base/index.hpp"

// What /proc says of other processes. One that has gone has no name or children, and counts as asleep.
namespace streamjam {

struct Scheduling {
  /// It runs, or would if it had a core or were not stopped.
  bool wants_cpu = false;
  Duration cpu_time{};
};

Scheduling scheduling_of(pid_t process, pid_t thread);
std::string name_of_thread(pid_t process, pid_t thread);

struct ProcessState {
  /// Some thread of it has not ended.
  bool is_alive = false;
  /// By a signal or a debugger.
  bool is_stopped = false;
  /// When it began, in ticks. This tells it from a later process with the same id.
  std::uint64_t started = 0;
};

ProcessState state_of_process(pid_t process);
/// Those that have not ended.
std::vector<pid_t> threads_of(pid_t process);

/// The numbers on one line of a process's or a thread's status file, such as "Uid".
std::vector<std::int64_t> numbers_in_status(pid_t process, std::string_view name);

struct SystemCall {
  long number = 0;
  std::array<std::uint64_t, 6> arguments{};
  std::uint64_t stack_pointer = 0;
  std::uint64_t instruction = 0;

  bool operator==(const SystemCall&) const = default;
};

/// The call in which the thread sleeps. Nothing if it is in none, or if the kernel does not say.
std::optional<SystemCall> system_call_of(pid_t process, pid_t thread);
bool blocks_signal(pid_t process, pid_t thread, int signal);

struct MemoryMapping {
  std::uint64_t start = 0;
  std::uint64_t end = 0;
  std::uint64_t offset = 0;
  bool is_shared = false;
  /// Together these tell the file from all others.
  std::string device;
  std::uint64_t inode = 0;
  std::string path;
};

/// In the order of their addresses. Empty if they cannot be read.
std::vector<MemoryMapping> mappings_of(pid_t process);

/// Whether the process was sent this signal, and has not taken it.
bool has_pending_signal(pid_t process, int signal);
/// Those that have not ended yet.
std::vector<pid_t> descendants_of(pid_t process);

}  // namespace streamjam
