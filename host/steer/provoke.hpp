#pragma once

#include "host/steer/fewest_holds.hpp"
#include "host/steer/reproduction.hpp"
#include "host/steer/saved_holds.hpp"

namespace streamjam::steer {

struct ProvokeOptions {
  TryOptions each;
  std::uint64_t tries = 20;
  /// As the Planner takes it.
  std::optional<Duration> jitter;
  /// If set, only these holds are tried.
  std::optional<SavedHolds> replay;
  bool verifies_fixes = false;
  Verdict expected = Verdict::completes;
};

/// All that a report says of `run -- COMMAND`.
struct Provoked {
  struct Coverage {
    Place place;
    /// How many tries held something there.
    std::uint64_t tries = 0;
  };

  /// What a replay did with one of its holds.
  struct Replayed {
    Hold hold;
    HoldOutcome outcome;
    /// The hold's places that no run reached, and those that now have other lines, as they were and as they
    /// are.
    std::vector<Place> gone;
    std::vector<std::pair<Place, Place>> moved;
  };

  std::string program;
  std::uint64_t seed = 0;
  Verdict verdict = Verdict::inconclusive;
  Verdict expected = Verdict::completes;
  /// The tries of the search or the replay, up to the one that decided it.
  std::uint64_t tries = 0;
  std::map<Reason, std::uint64_t> tries_by_reason;
  /// Its witness is the try to show: the one that went wrong, or else the last.
  Culprits culprits;
  /// Every place that some try reached.
  std::vector<Coverage> coverage;
  /// The cycles that were predicted in any try, if none hung.
  std::vector<ProcessReport> warned;
  bool has_used_cuda = false;
  /// Only for a replay: its holds, and how many tries completed in their order.
  std::optional<std::vector<Replayed>> replayed;
  std::uint64_t reached = 0;
  std::vector<TriedFix> fixes;
  /// The signal that cut it short, or 0.
  int interruption = 0;
  Duration elapsed{};

  [[nodiscard]] bool passed() const { return verdict == expected && interruption == 0; }
  [[nodiscard]] SavedHolds saved() const;
};

/// Makes the program hang if it can. Throws InputError if the command cannot be run. Like watch_program, it
/// takes over this process's signals and children.
Provoked provoke(const ProvokeOptions& options);

}  // namespace streamjam::steer
