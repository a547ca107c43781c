#pragma once

#include "device/inject/gpu/caller.hpp"

// Turns the driver's errors into incidents.
namespace streamjam::inject {

/// For a call that has an entry, and has failed.
[[gnu::cold]] void note_refusal(const Caller& caller);

/// For a call that has none: one that only informs, or any call in a forked child. `function` must last.
void note_refusal(const char* function, CUresult error);

}  // namespace streamjam::inject
