#pragma once

#include <atomic>

namespace streamjam::inject {

/// The program has called the driver through a thunk.
inline constinit std::atomic<bool> hooks_are_used;
/// CUDA has started, and it is the hooks that follow its calls. Otherwise CUPTI does, or nothing.
inline constinit std::atomic<bool> hooks_follow_calls;

/// Sets hooks_are_used, before the program's first call of the driver.
[[gnu::cold]] void note_use_of_hooks();

/// Begins to follow CUDA, if it has been initialized and this has not been done. `address` lies in the
/// driver.
[[gnu::cold]] void start_if_initialized(const void* address);

}  // namespace streamjam::inject
