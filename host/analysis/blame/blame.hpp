#pragma once

#include <map>

#include "common/driver/rules.hpp"
#include "host/analysis/blame/delay.hpp"
#include "host/analysis/blame/phase.hpp"

namespace streamjam::blame {

/// The time that work lost, and why. Work is late from the moment that its thread's earlier work in its
/// stream, and every event that the stream waits for, have finished. Streams lose time side by side, so the
/// sum can exceed the length of the run.
struct Blame {
  /// One line of the program, and one delay.
  struct Line {
    Delay delay = Delay::unexplained;
    Execution::Site site;
    Stamp lost = 0;
    /// The pieces of work for which this was the largest part of a delay beyond usual_latency.
    Index late = 0;
  };

  struct Total {
    Delay delay = Delay::unexplained;
    Stamp lost = 0;
    /// How many times as fast the phase might be without it. It is worked out from the trace, not measured.
    std::optional<double> estimated_gain;
  };

  struct Lateness {
    Stamp lost = 0;
    /// The largest part of it.
    Reason reason;
  };

  /// The next two are ranked by the time lost.
  std::vector<Line> lines;
  std::vector<Total> totals;
  Stamp lost = 0;
  /// The time for which the work itself ran, summed in the same way.
  Stamp busy = 0;
  /// The time that threads spent waiting to be given something to do.
  Stamp idle = 0;
  Index kernels = 0;
  Index late_kernels = 0;
  /// The number of kernels running, on average.
  double mean_concurrency = 0;
  /// For each piece of the execution's work.
  std::vector<Lateness> of_work;

  [[nodiscard]] bool is_slight() const { return lost < busy / 20; }
  /// The part of the time lost that has a cause.
  [[nodiscard]] double explained_share() const;
};

Blame find_blame(const Execution& execution, const Phase& phase, const Rules& rules);

}  // namespace streamjam::blame
