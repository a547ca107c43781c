#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "common/finding/kernel.hpp"

namespace streamjam::watched {

/// The commands that make cuda-gdb list the running kernels and their stacks, in its machine interface, and
/// detach.
std::vector<std::string> debugger_commands();

/// Reads all that cuda-gdb printed for those commands. Output that is cut short, or that makes no sense,
/// gives a view with an obstacle.
GpuView read_debugger_output(std::string_view output);

}  // namespace streamjam::watched
