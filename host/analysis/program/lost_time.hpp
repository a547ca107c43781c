#pragma once

#include <map>

#include "host/analysis/diagnose/chains.hpp"
#include "host/analysis/program/context_snapshot.hpp"
#include "host/analysis/program/warning.hpp"

namespace streamjam::watched {

/// A sampling profiler of waits: it blames the time between two observations on whatever the diagnosis finds
/// a blocked thread to wait behind.
class LostTime {
 public:
  struct Tally {
    std::string detail;
    Duration lost{};
    std::uint64_t samples = 0;
    std::uint64_t calls = 0;
    Stamp last_call = 0;
  };
  using Tallies = std::map<std::pair<WarningKind, Id>, Tally>;

  /// Whether a glance shows a call that has taken long enough to be worth an observation.
  static bool has_slow_call(const Observation& glance);
  /// Whether an observation could show more than a plain wait for a stream's own work.
  static bool may_show_loss(const Observation& observation, const Rules& rules);

  /// CUDA must just have been asked what is busy.
  void sample(const Observation& observation, const Rules& rules, Duration since_last);

  /// By kind and site.
  [[nodiscard]] const Tallies& tallies() const { return tallies_; }

 private:
  void blame(const ContextSnapshot& context, const Chains& chains, Index actor, Duration lost);
  void add(WarningKind kind, const Entry& call, const std::string& detail, Duration lost);

  Tallies tallies_;
};

}  // namespace streamjam::watched
