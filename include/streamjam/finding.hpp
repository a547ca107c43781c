#pragma once

#include <cstdint>
#include <optional>
#include <ostream>
#include <string>
#include <vector>

#include "verdict.hpp"

namespace streamjam {
inline namespace v1 {

/// One wait on a cycle. It reads "`waiter` `why` `waits_for`".
struct Edge {
  std::string waiter;
  std::string why;
  std::string waits_for;
  /// Seen, or promised by CUDA. Otherwise it is inferred from the profile.
  bool observed = true;
  std::string file;
  int line = 0;
};

/// What came of a scenario. Later versions may add members at the end.
struct Finding {
  Verdict verdict = Verdict::inconclusive;
  /// For a stall these are the likely causes.
  std::vector<Cause> causes;
  std::vector<Edge> cycle;
  std::vector<std::string> fixes;
  /// With the verdict `error`: a CUDA error's name, or one such as `crash`.
  std::string error;
  /// Whether it is what the scenario's `expect` asks for.
  bool passed = false;
  /// Otherwise it comes from the model, whose figures are predictions.
  bool is_from_gpu = false;
  /// The most kernels that ran at once. Empty after a check, and where a function's kernels went uncounted.
  std::optional<std::uint64_t> peak_concurrency;
  double elapsed_seconds = 0;
  /// All of it, as the `streamjam` program writes it.
  std::string report;
  std::string json;
};

/// Each writes what a report would: "deadlock", "legacy-stream", or the whole of it.
std::ostream& operator<<(std::ostream& out, Verdict verdict);
std::ostream& operator<<(std::ostream& out, Cause cause);
std::ostream& operator<<(std::ostream& out, const Finding& finding);

}  // namespace v1
}  // namespace streamjam
