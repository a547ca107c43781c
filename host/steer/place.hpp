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

  /// The function of the driver or of the C library.
  std::string call;
  /// If a library made that call for the user's code: the library's function.
  std::string within;
  /// The innermost frames of the user's own.
  std::vector<Frame> frames;

  auto operator<=>(const Place&) const = default;

  [[nodiscard]] bool is_in_driver() const { return call.starts_with("cu"); }
  /// It is no step of a library's own, such as a lock inside the CUDA runtime.
  [[nodiscard]] bool is_users() const { return (within.empty() || is_in_driver()) && !frames.empty(); }
  /// Whether the two differ in nothing but their lines.
  [[nodiscard]] bool is_like(const Place& other) const;
  /// Whether the two are alike, or would be if one of them had not lost some of its callers. A caller has no
  /// frame once the compiler turns its call into a jump.
  [[nodiscard]] bool is_like_but_for_lost_callers(const Place& other) const;
};

/// `call` is the function that was hooked there.
Place place_of(const std::string& call, const watched::Location& location);

/// Such as "cudaFree at pool.cpp:88 in trim".
std::string in_words(const Place& place);

}  // namespace streamjam::steer
