#pragma once

#include "device/inject/gpu/caller.hpp"

// Turns the driver's errors into incidents.
namespace streamjam::inject {

/// Whether the error tells of a fault on the GPU. From then on, every call in that context returns it.
bool is_gpu_error(CUresult error);
/// Only the first counts.
void note_gpu_error(CUresult error, Id site);

/// For a call that has an entry, and has failed.
[[gnu::cold]] void note_refusal(const Caller& caller);

/// For a call that has none: one that only informs, or any call in a forked child. `function` must last.
void note_refusal(const char* function, CUresult error);

}  // namespace streamjam::inject
