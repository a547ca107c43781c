#pragma once

#include <map>
#include <set>

#include "common/watch/history.hpp"
#include "host/analysis/record/script.hpp"

namespace streamjam::watched {

/// Pairs each lock in a history with its unlock, and adds them to a script as sections.
class LockReader {
 public:
  struct Held {
    std::uint64_t address = 0;
    Index section = 0;
    Id site = no_id;
    /// Above 1 for a recursive mutex.
    int depth = 1;
  };

  explicit LockReader(Script& script) : script_(script) {}

  void lock(Index actor, const Event& event);
  /// False if the actor does not hold the lock, so that the unlock is a signal to another thread.
  bool unlock(Index actor, const Event& event);
  /// Ends the actor's section of this lock for a moment. Returns what `retake` needs, if it had one.
  std::optional<Held> give_up(Index actor, std::uint64_t address, Stamp time, Id site);
  void retake(Index actor, Held held, Stamp time, Id site);

  /// For a lock that the actor holds at the hang, whether or not the history shows how it took it.
  void hold_at_hang(Index actor, const Event& taking, bool is_shared);
  void wait_at_hang(Index actor, const Event& wait);
  /// Releases all that the actor still holds, unless it `keeps_locks`.
  void end(Index actor, Stamp time, bool keeps_locks);
  /// Removes the sections that turned out to be none. Call it last.
  void finish();

  /// The latest is last.
  [[nodiscard]] const std::vector<Held>& held_by(Index actor) { return held_[actor]; }
  [[nodiscard]] Index mutex_of(const Held& held) const { return script_.sections[held.section].mutex; }

 private:
  struct Known {
    Index mutex = 0;
    std::uint64_t serial = 0;
  };

  Index new_section(const Event& event);
  Held* find(Index actor, std::uint64_t address);
  void take(Index actor, const Event& event, bool is_stuck);
  /// Returns whether the actor had a section of this lock.
  bool disown(Index actor, std::uint64_t address);

  Script& script_;
  std::map<std::uint64_t, Known> mutexes_;
  std::map<Index, std::vector<Held>> held_;
  /// Each actor with each lock that it has used.
  std::set<std::pair<Index, std::uint64_t>> used_;
  std::set<Index> disowned_;
  std::uint64_t gil_ = 0;
};

}  // namespace streamjam::watched
