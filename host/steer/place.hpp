#pragma once

#include <string>
#include <vector>

#include "host/symbols/location.hpp"

namespace streamjam::steer {

/// A call in the program's source. It holds no address and no folder, so it outlasts a rebuild.
struct Place {
  struct Frame {
    std::string function;
    std::string file;
    int line = 0;

    auto operator<=>(const Frame&) const = default;
  };
  static constexpr std::size_t most_frames = 3;

  /// The function of CUDA or of the C library.
  std::string call;
  /// If a library made that call on the host for the user's code: the library's function.
  std::string within;
  /// The innermost frames of the user's own.
  std::vector<Frame> frames;

  auto operator<=>(const Place&) const = default;

  /// The user's own code made the call, or the standard library did for it.
  [[nodiscard]] bool is_users() const { return within.empty() && !frames.empty(); }
  /// Whether the two differ in nothing but their lines.
  [[nodiscard]] bool is_like(const Place& other) const;
};

Place place_of(const watched::Location& location);

/// Such as "cudaFree at pool.cpp:88 in trim".
std::string in_words(const Place& place);

}  // namespace streamjam::steer
