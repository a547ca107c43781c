#pragma once

#include <sys/types.h>

#include <vector>

#include "common/journal/shared_memory.hpp"
#include "common/plan/plan.hpp"

namespace streamjam::bench {

/// Processes that each run the plan's bare loop, all at once. They are forks, so this process must not have
/// used CUDA.
class BareProcesses {
 public:
  BareProcesses(const Plan& plan, std::uint64_t count);
  ~BareProcesses();
  BareProcesses(const BareProcesses&) = delete;
  BareProcesses& operator=(const BareProcesses&) = delete;

  /// The time until the last has ended.
  Duration run();

 private:
  struct Shared;

  SharedMemory memory_;
  Shared* shared_;
  std::vector<pid_t> children_;
};

}  // namespace streamjam::bench
