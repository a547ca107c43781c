#pragma once

#include "common/watch/steering.hpp"
#include "device/inject/core/threads.hpp"

// Holding threads back, for `run`. A hold is only a bounded sleep, such as the kernel may impose on any
// thread.
namespace streamjam::inject {

/// Null unless the process is steered.
inline constinit Steering* steering = nullptr;

/// Call it once, as the library loads.
void join_steering();

/// What a hold must know of the step that it comes before.
struct Circumstances {
  /// For a wait on a condition variable, the address of its mutex. A hold then ends as soon as another thread
  /// wants that, and costs none of its budget, since this thread would have slept anyway.
  std::uint64_t mutex = 0;
  /// The interpreter would drop the GIL if this step had to wait, so a hold drops it too.
  bool may_drop_gil = false;
};

/// Counts this thread's arrival at a site, and serves the holds on the thread that apply there. Returns the
/// hold on what its call starts, or nullptr.
Steering::Hold* arrive_at(const Site& site, Circumstances circumstances);

/// Sleeps until the hold ends. `mutex` is as in Circumstances.
void serve(Steering::Hold& hold, std::uint64_t mutex = 0);

}  // namespace streamjam::inject
