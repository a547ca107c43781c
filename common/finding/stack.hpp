#pragma once

#include <string>
#include <vector>

namespace streamjam {

/// One function on a watched thread's stack.
struct StackFrame {
  /// Where it has no name, its offset in the module, such as "0x14a32".
  std::string function;
  /// With no line, the file is the program or the library that holds the function.
  std::string file;
  int line = 0;
  bool is_python = false;
  /// False for the C and C++ libraries, CUDA, nvcc's stubs, the interpreter, and installed Python packages.
  bool is_users = false;

  auto operator<=>(const StackFrame&) const = default;
};

/// Innermost first, with inlined functions and Python's frames in their places.
using Stack = std::vector<StackFrame>;

}  // namespace streamjam
