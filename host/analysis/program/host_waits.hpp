#pragma once

#include <vector>

#include "host/trace/observation.hpp"

namespace streamjam::watched {

/// Works out, for each thread that waits on the host, who could end that wait.
class HostWaits {
 public:
  /// A thread that must move before the waiter can.
  struct Blocker {
    WaitKind kind = WaitKind::mutex;
    std::uint64_t object = 0;
    /// no_id for a thread of the parent process, which held the lock at the fork.
    Id thread = no_id;
    Id taken_at = no_id;
    /// The lock's holder is the waiter itself, or is gone. That is a hang only if no other thread unlocks it,
    /// as some programs have one do.
    bool can_be_relieved = false;
  };

  struct OfThread {
    /// It has been in its wait for long enough to count.
    bool is_waiting = false;
    /// Who could end it, besides the blockers. For `holder` and `one_thread`, they are all that it needs.
    Ender ender = Ender::outside;
    std::vector<Blocker> blockers;
  };

  /// A wait counts once it has lasted for `dwell`.
  HostWaits(const Observation& observation, Duration dwell);

  /// By thread.
  std::vector<OfThread> of;
  /// Some thread runs, or waits for something that can come from outside.
  bool is_anyone_free = false;
  /// Some thread is blocked in a CUDA call, or some callback has yet to start.
  bool awaits_gpu = false;
};

}  // namespace streamjam::watched
