#pragma once

#include <stdexcept>
#include <string>

#include "common/input/as_saved.hpp"

namespace streamjam {

/// Counted from 1. Line 0 means that the value came from no file.
struct Position {
  int line = 0;
  int column = 0;
};

/// Bad usage or input. what() is the message alone, without its place.
class InputError : public std::runtime_error {
 public:
  explicit InputError(const std::string& message) : std::runtime_error(message) {}
  InputError(Position at, const std::string& message)
      : std::runtime_error(with_encoding_hint(message)), position(at) {}

  std::string file;
  Position position;
};

/// Runs `read`, and blames `file` for any InputError that names none yet.
template <typename Read>
auto reading(const std::string& file, const Read& read) {
  try {
    return read();
  } catch (InputError& error) {
    if (error.file.empty()) error.file = file;
    throw;
  }
}

}  // namespace streamjam
