#pragma once

#include <sys/user.h>

#include <optional>
#include <vector>

#include "host/process/proc_files.hpp"

namespace streamjam::watched {

/// Keeps a process's threads still for as long as it lives. It sends no signal, so if streamjam is killed,
/// the kernel lets them go on.
class PausedThreads {
 public:
  struct Thread {
    pid_t id = 0;
    std::optional<SystemCall> call;
    /// Only the stack pointer and the instruction's address are known of a thread that was left asleep.
    std::optional<user_regs_struct> registers;
    bool is_traced = false;
    /// A signal that it was about to take.
    int signal = 0;
  };

  /// With `spares_sleepers`, it leaves a thread alone if a pause would cut its system call short. Such a
  /// thread's stack may be lost. Throws std::system_error if ptrace is refused.
  PausedThreads(pid_t process, bool spares_sleepers);
  PausedThreads(const PausedThreads&) = delete;
  PausedThreads& operator=(const PausedThreads&) = delete;
  ~PausedThreads();

  /// The main thread is first, unless it has ended.
  std::vector<Thread> threads;
};

}  // namespace streamjam::watched
