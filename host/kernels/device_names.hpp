#pragma once

#include <string>
#include <string_view>

#include "common/finding/stack.hpp"

namespace streamjam::watched {

/// A frame of device code. `function` may be mangled, may have the marks that nvcc adds, and may be empty.
StackFrame device_frame(std::string_view function, std::string file, int line);

}  // namespace streamjam::watched
