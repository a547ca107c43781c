#pragma once

#include <optional>
#include <vector>

#include "common/driver/rules.hpp"
#include "common/finding/finding.hpp"
#include "host/trace/observation.hpp"

// What one observation shows. These are pure functions.
namespace streamjam::watched {

/// A wait counts once it has lasted this long.
inline constexpr Duration least_wait = std::chrono::milliseconds(40);

struct Hang {
  enum class Kind : std::uint8_t {
    cycle,
    blocked_call,
    /// Its waits are those of work in streams, and not of threads.
    held_work,
    /// A lock whose holder is the waiter or is gone, while other threads could still unlock it.
    abandoned_lock,
    /// Every thread waits for another.
    standstill,
  };

  Kind kind = Kind::cycle;
  Finding finding;
  /// When each wait that it rests on began. It stands for as long as all of them do.
  std::vector<Stamp> waits;
  /// The threads of those waits.
  std::vector<Id> threads;
  /// A deadlock that needs the profile's rules, or that holds only because no thread is free.
  bool is_inferred = false;
};

/// A closed cycle, even if every kernel ends by itself. One observation may be torn, so it needs confirming.
std::optional<Hang> find_cycle(const Observation& observation, const Rules& rules);

/// A hang with no proof, all of whose waits began before `before`. It needs confirming too.
std::optional<Hang> find_stall(const Observation& observation, const Rules& rules, Stamp before);

/// Why it counts as a hang, for a headline. Empty for a cycle.
std::string reason_of(const Hang& hang, Duration timeout);

bool still_stands(const Hang& hang, const Observation& observation);

/// Each stream's work, with no word on threads.
std::vector<Pending::Stream> pending_work_in(const Observation& observation, const Rules& rules);

}  // namespace streamjam::watched
