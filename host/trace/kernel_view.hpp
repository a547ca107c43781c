#pragma once

#include <map>

#include "host/process/proc_files.hpp"
#include "host/trace/observation.hpp"

namespace streamjam::watched {

/// Adds to an observation what only the kernel knows. Where the kernel does not say, a thread stays as one
/// that may be running, so nothing is ever called stuck for lack of this.
class KernelView {
 public:
  explicit KernelView(pid_t process) : process_(process) {}

  /// Finds the threads that the trace lacks, the futex waits that no hook saw, such as OpenMP's, and the
  /// waits that another process could end. With `only_if_all_wait` it stops as soon as some thread is free,
  /// since none of this can then show a hang. A wait that no hook saw counts from the first look that found
  /// it.
  void complete(Observation& observation, bool only_if_all_wait);

 private:
  struct SeenWait {
    SystemCall call;
    Stamp since = 0;
  };

  void add_missing_threads(Observation& observation) const;
  /// Returns whether the thread waits with no deadline.
  bool find_futex_wait(Observation::Thread& thread, Stamp now, std::map<pid_t, SeenWait>& seen) const;
  void mark_shared_waits(Observation& observation);

  pid_t process_;
  std::map<pid_t, SeenWait> seen_waits_;
  /// The memory map is slow to read, so this is kept, by address, until `sharing_expires_`.
  std::map<std::uint64_t, bool> is_shared_;
  Stamp sharing_expires_ = 0;
};

}  // namespace streamjam::watched
