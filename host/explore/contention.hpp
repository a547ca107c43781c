#pragma once

#include "host/explore/hazards.hpp"

namespace streamjam::explore {

/// The ways in which the moment that work ends can change what happens later. Each is worked out from the
/// plan alone, and is true wherever that leaves any doubt.
struct Contention {
  explicit Contention(const Plan& plan);

  /// Streams may have to share a hardware queue, or staging memory.
  bool queues = false;
  /// A kernel may find no room because of another stream's.
  bool sms = false;
  /// Which SM a block is on can decide whether another finds room.
  bool placement = false;
  /// A callback that waits may keep another stream's from starting.
  bool callbacks = false;
  /// A submission may find its queue full, and that may last.
  bool queues_can_fill = false;
  /// A step can tell whether a call blocked, or a call that blocked may queue its work out of turn.
  bool blocking = false;
  /// The set-ups that can do the latter, until they are done.
  std::vector<Index> blocking_set_ups;
};

}  // namespace streamjam::explore
