#pragma once

#include "host/steer/tries.hpp"

namespace streamjam::steer {

/// What came of running the program under given holds.
struct Reproduction {
  /// The first try that did not complete, or else the last.
  Try last;
  std::uint64_t runs = 0;
  /// How many of those reached the holds' order, and completed.
  std::uint64_t reached = 0;
  /// For each hold: the most that it did in any run.
  std::vector<HoldOutcome> best;

  /// `completes` only if the order was reached.
  [[nodiscard]] Verdict verdict() const {
    return last.verdict == Verdict::completes && reached == 0 ? Verdict::inconclusive : last.verdict;
  }
};

/// Runs until the program goes wrong, has completed `enough` times in the holds' order, or has run `most`
/// times.
Reproduction reproduce(Tries& tries, const Holds& holds, const Variables& variables, std::uint64_t enough,
                       std::uint64_t most);

/// A change that needs no rebuild, and what it did under the holds.
struct TriedFix {
  std::string advice;
  Reproduction result;
};

/// Appends to `trials` as it goes. `environment` has the CUDA variables that the program had.
void try_fixes(Tries& tries, const Holds& holds, const Environment& environment,
               std::vector<TriedFix>& trials);

}  // namespace streamjam::steer
