#pragma once

#include <span>

#include "device/inject/driver/thunks.hpp"
#include "device/inject/remap/remapper.hpp"

namespace streamjam::inject {

/// Null unless the process was given a mapping.
inline constinit std::atomic<Remapper*> active_remapper;

/// Reads the mapping from the environment, as CUDA starts. `driver` is a handle from dlopen.
void start_remapping(void* driver);

/// Whether the mapping changes the function's calls.
bool is_remapped(const Target& target);

/// Applies the mapping to one of the program's calls, and may point `target` at another build of the
/// function. Returns the call's result if the driver must not be called. The arguments may then point to
/// `room`.
std::optional<CUresult> remap_call(Target*& target, std::span<std::uint64_t> arguments, CUlaunchConfig& room);

}  // namespace streamjam::inject
