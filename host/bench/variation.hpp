#pragma once

#include "common/watch/remapping.hpp"
#include "host/analysis/blame/blame.hpp"
#include "host/analysis/blame/reliance.hpp"
#include "host/sweep/axes.hpp"

namespace streamjam {

/// One way to run a program with no rebuild.
struct Variation {
  watched::Remapping remapping;
  Environment variables;

  /// All but the mapping, as a scenario's row has them.
  [[nodiscard]] Settings settings() const;
  /// Such as "pool=4" or "per-thread CUDA_DEVICE_MAX_CONNECTIONS=32".
  [[nodiscard]] std::string title() const;
  /// Whether it is a way to remove that delay.
  [[nodiscard]] bool removes(blame::Delay delay) const;
  /// Whether it takes that order away.
  [[nodiscard]] bool endangers(const blame::Reliance& reliance) const;
  /// What to change in the source or the build to get the same effect for good. It is a whole sentence.
  [[nodiscard]] std::string lasting_change(bool is_python) const;
};

/// How a program uses streams, as far as that decides which variations can change anything.
struct StreamUse {
  explicit StreamUse(const blame::Execution& execution);

  /// Pairs of a thread and a stream that it queues work in.
  Index lanes = 0;
  Index streams = 0;
  Index legacy_threads = 0;
  bool shares_a_stream = false;
  bool uses_blocking_streams = false;
  bool uses_green_contexts = false;
  bool captures = false;
  bool has_callbacks = false;
};

/// Why the mapping would change nothing, or would break the program. Empty if it should be tried.
std::string reason_to_skip(watched::Remapping remapping, const StreamUse& use);

/// The variations that the axes `mapping` and `pool` and the CUDA variables ask for, after the program as it
/// is written. Throws InputError for any other axis, or a bad value.
std::vector<Variation> variations_for(const std::vector<Axis>& axes);

/// The settings of CUDA's variables that might help this program. `blame` may be null.
std::vector<Variation> promising_variables(const StreamUse& use, const blame::Blame* blame,
                                           const Rules& rules);

}  // namespace streamjam
