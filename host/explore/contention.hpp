#pragma once

#include "common/plan/plan.hpp"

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
  /// A step can tell whether a call blocked, or a call that blocked may queue its work out of turn.
  bool blocking = false;
  /// A submission may find its queue full.
  bool queues_can_fill = false;
};

/// Whether a kernel, a wait_value or a callback waits for anything.
bool any_work_waits(const Plan& plan);

/// By buffer: whether the order of kernels in different lanes decides what a read sees.
std::vector<bool> racy_buffers(const Plan& plan);

/// Whether every call returns, and all work ends and does the same, however the driver orders them.
bool only_host_order_matters(const Plan& plan);

/// Whether nothing in the plan waits for anything but earlier work, and no step can fail. Every schedule
/// then completes, however the driver orders it.
bool cannot_go_wrong(const Plan& plan);

}  // namespace streamjam::explore
