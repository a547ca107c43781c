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

/// Counts this thread's arrival at a site, and serves the holds on the thread that apply there. Returns the
/// hold on what its call starts, or nullptr.
Steering::Hold* arrive_at(const Site& site);

/// Sleeps until the hold ends.
void serve(Steering::Hold& hold);

}  // namespace streamjam::inject
