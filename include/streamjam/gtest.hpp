#pragma once

#include <gmock/gmock.h>

#include <algorithm>

#include "streamjam.hpp"

// GoogleTest matchers of a Finding. A failure prints its whole report.

/// Skips the test where there is no GPU.
#define STREAMJAM_REQUIRE_GPU() \
  if (::streamjam::has_gpu()) { \
  } else                        \
    GTEST_SKIP() << "no GPU"

namespace streamjam {
inline namespace v1 {

// NOLINTBEGIN(readability-identifier-naming): these stand among GoogleTest's own.

/// Starts the report on a line of its own.
inline void PrintTo(const Finding& finding, std::ostream* out) {
  *out << '\n' << finding;
}

MATCHER(Completes, negation ? "does not complete" : "completes") {
  return arg.verdict == Verdict::completes;
}

/// The cause must be among the finding's. A stall is no deadlock, whatever its likely causes.
MATCHER_P(DeadlocksWith, cause,
          (negation ? "does not deadlock with " : "deadlocks with ") + ::testing::PrintToString(cause)) {
  return arg.verdict == Verdict::deadlock && std::count(arg.causes.begin(), arg.causes.end(), cause) > 0;
}

/// The run must also complete. Where nothing was counted the test fails, even under Not().
MATCHER_P(OverlapsAtLeast, kernels,
          (negation ? "does not complete with at least " : "completes with at least ") +
              ::testing::PrintToString(kernels) + " kernels at once") {
  if (arg.verdict != Verdict::completes) return false;
  if (!arg.peak_concurrency) {
    ADD_FAILURE() << "No overlap was counted. That needs run(), and for your functions trace_functions.";
    return false;
  }
  return *arg.peak_concurrency >= static_cast<std::uint64_t>(kernels);
}

// NOLINTEND(readability-identifier-naming)

}  // namespace v1
}  // namespace streamjam
