#pragma once

#include <string>

#include "common/finding/stack.hpp"

namespace streamjam::watched {

/// Where in the program a call was made.
struct Location {
  /// The function of CUDA or of the C library that the program called.
  std::string call;
  /// The frame of `stack` that the user would call theirs. These are as in a StackFrame.
  std::string file;
  int line = 0;
  std::string function;
  Stack stack;
};

}  // namespace streamjam::watched
