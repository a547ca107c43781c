#pragma once

#include <sys/types.h>

#include <optional>
#include <string>

#include "common/base/index.hpp"
#include "common/finding/kernel.hpp"
#include "host/process/descriptor.hpp"

namespace streamjam::watched {

struct Debugger {
  /// `chosen` is a path, "none", or empty for the cuda-gdb on PATH or in the toolkit. Throws InputError if a
  /// path names no program.
  static Debugger find(const std::string& chosen);

  std::string path;
  /// Why there is none, and what to do about it. Empty if there is one.
  std::string obstacle;
};

/// One run of cuda-gdb, which pauses a process for a moment and lists its running kernels.
///
/// A guard process runs it. The guard outlives streamjam, ends the debugger at a deadline, and sees to it
/// that the process goes on. The rules of fork_process apply.
class DebuggerLook {
 public:
  /// How long past the deadline the guard may take to end the debugger.
  static constexpr Duration longest_ending = std::chrono::seconds(4);

  DebuggerLook(const Debugger& debugger, pid_t process);

  /// Nothing until the look is over, or has passed its deadline.
  [[nodiscard]] std::optional<GpuView> result() const;

  /// Returns only once the debugger has let go of the process, which may be some seconds past the deadline.
  [[nodiscard]] GpuView wait() const;

  /// Whether the process is the guard or the debugger of some look.
  static bool is_part_of_one(pid_t process);

 private:
  pid_t process_;
  Descriptor output_;
  Clock::time_point began_ = Clock::now();
  pid_t guard_ = 0;
  std::string obstacle_;
};

}  // namespace streamjam::watched
