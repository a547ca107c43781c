#pragma once

#include "common/driver/environment.hpp"
#include "common/scenario/verdict.hpp"
#include "host/steer/hold.hpp"

namespace streamjam::steer {

/// A program's replay file. It holds no command, so that opening one never starts anything.
/// docs/provoking.md describes the format.
struct SavedHolds {
  Holds holds;
  /// The CUDA variables that the program had.
  Environment environment;
  Verdict verdict = Verdict::deadlock;

  /// Throws InputError.
  static SavedHolds load(const std::string& path);
  [[nodiscard]] std::string document() const;
};

}  // namespace streamjam::steer
