#pragma once

#include "host/symbols/module.hpp"
#include "host/symbols/symbols.hpp"

namespace streamjam::watched {

/// Puts Python's frames in the place of the interpreter's. With none of them, the interpreter's frames stay.
Stack merge_python_frames(const NativeFrames& native, const std::vector<CallStack::PythonFrame>& python);

}  // namespace streamjam::watched
