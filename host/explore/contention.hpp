#pragma once

#include "host/explore/hazards.hpp"

namespace streamjam::explore {

/// Lists the shared resources through which the timing of one stream's work can affect another's. Each field
/// is worked out from the plan alone, and is true unless the plan rules that contention out.
struct Contention {
  /// With `proves_orders`, it also uses what Precedence can prove.
  explicit Contention(const Plan& plan, bool proves_orders = true);

  /// Streams may have to share a hardware queue, or staging memory.
  bool queues = false;
  /// A kernel may find no room because of another stream's.
  bool sms = false;
  /// Which SM a block is on can decide whether another finds room.
  bool placement = false;
  /// A callback that waits may keep another stream's from starting.
  bool callbacks = false;
  /// It matters whether a call blocked: either a step can observe that, or a call that blocked may queue its
  /// work ahead of another.
  bool blocking = false;
  /// Indices into Plan::set_ups. Until these are done, a blocked launch may queue its work ahead of another.
  std::vector<Index> blocking_set_ups;
};

}  // namespace streamjam::explore
