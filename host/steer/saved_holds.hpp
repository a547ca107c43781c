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
  /// On the model, the seed that chose how long the GPU's work took. It is below `gpu_seeds`.
  std::uint64_t gpu_seed = 0;
  static constexpr std::uint64_t gpu_seeds = 1ULL << 53U;

  /// Throws InputError.
  static SavedHolds load(const std::string& path);
  [[nodiscard]] std::string document() const;
};

}  // namespace streamjam::steer
