#pragma once

#include <optional>
#include <string>
#include <vector>

#include "common/journal/journal.hpp"
#include "host/replay/cue.hpp"

namespace streamjam {

/// How far a run followed a replay.
struct Replayed {
  struct Divergence {
    /// Counted from 1. One past the last step if the run went on where the schedule ends.
    std::uint64_t step = 0;
    /// In the scenario, or 0.
    int line = 0;
    std::string what;
  };

  std::uint64_t steps = 0;
  std::uint64_t followed = 0;
  std::optional<Divergence> divergence;
};

/// Makes a run's steps and kernels wait for their cues. Call it before the pool starts.
void close_gates(const Journal& journal);

/// Gives each cue, and waits for what it lets happen. After the last, or one that comes to nothing, the run
/// goes on freely. Returns once the journal has been released. Like the watchdog, it uses the journal alone.
Replayed conduct(const Journal& journal, const std::vector<Cue>& cues);

}  // namespace streamjam
