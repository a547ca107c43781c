#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "common/finding/stack.hpp"

namespace streamjam {

/// A kernel that a debugger or a core dump found on the GPU.
struct RunningKernel {
  std::string name;
  /// The driver's number for this launch. It rises with each launch in a context.
  std::uint64_t grid = 0;
  std::uint64_t blocks = 0;
  std::uint64_t threads_per_block = 0;
  /// Of one of its threads. A frame may lack its function or its line.
  Stack stack;
};

/// What one look at a process's GPUs found.
struct GpuView {
  /// "cuda-gdb" or "a GPU core dump".
  std::string source;
  std::vector<RunningKernel> kernels;
  /// Why nothing could be seen, and what to do about it. Empty if the look succeeded.
  std::string obstacle;
};

/// A kernel that a finding names. Unless it was seen running, it is one of those that could be to blame.
struct NamedKernel {
  std::string name;
  std::optional<RunningKernel> seen;
  /// It stands for this many launches from one line.
  std::uint64_t count = 1;

  // These describe its launch, and are empty if that is not known.
  std::string stream;
  std::string thread;
  StackFrame launched_at;
  bool is_in_graph = false;
  /// Its graph may be queued more than once, and each launch of a graph has the same grid numbers.
  bool may_have_run_again = false;
  /// Otherwise several launches fit what was seen, and this is the likeliest.
  bool is_launch_certain = false;
  std::optional<std::uint64_t> kernels_behind;

  /// The threads whose CUDA calls cannot return before it ends.
  std::vector<std::string> waiters;
  /// Some thread asked to wait for it, so the program expects it to end.
  bool is_meant_to_end = false;
};

inline std::string stream_in_words(const NamedKernel& kernel) {
  return kernel.stream == "legacy" ? "the legacy default stream" : "stream " + kernel.stream;
}

}  // namespace streamjam
