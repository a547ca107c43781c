#pragma once

#include "host/analysis/record/lock_reader.hpp"

#include <deque>

namespace streamjam::watched {

/// Pairs each wait in a history with the wake-up that ended it, and adds them to a script as signals.
class WakeReader {
 public:
  WakeReader(Script& script, LockReader& locks) : script_(script), locks_(locks) {}

  /// For a wake-up, or for the unlock of a lock that another thread took.
  void wake(Index actor, const Event& event);
  void begin_wait(Index actor, const Event& event);

  // These return the actor that ended a wait that may be for a future, or else no_index.
  Index end_wait(Index actor, const Event& event);
  /// Call it before a lock is added. A thread may have found there what it would otherwise have waited for.
  Index before_lock(Index actor, const Event& event);

  /// Whether a wake-up has come since the wait began.
  [[nodiscard]] bool was_woken(const Event& wait) const;

 private:
  struct Wake {
    Index signal = 0;
    Index actor = 0;
    Stamp time = 0;
    /// Where the mutex was locked under which it was given.
    Id locked_at = no_id;
  };

  void await(Index actor, const Wake& wake, const Event& event);
  /// Returns the actor that made the post, or no_index.
  Index consume_post(Index actor, const Event& event);
  void leave_barrier(Index actor, const Event& event);

  Script& script_;
  LockReader& locks_;
  // These are by address.
  std::map<std::uint64_t, Wake> latest_;
  /// Posts that no wait has consumed.
  std::map<std::uint64_t, std::deque<Wake>> posts_;
  std::map<std::uint64_t, std::vector<Wake>> at_barrier_;
  /// For a mutex: each party's latest signal of a condition variable under it.
  std::map<std::uint64_t, std::map<Index, Wake>> under_mutex_;
  // These are by actor.
  std::map<Index, Wake> let_through_by_;
  std::map<Index, std::optional<LockReader::Held>> given_up_;
};

}  // namespace streamjam::watched
