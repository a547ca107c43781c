#pragma once

#include <optional>
#include <vector>

#include "common/finding/finding.hpp"
#include "host/analysis/diagnose/waits.hpp"

namespace streamjam {

/// Follows waits in a user's own program. We cannot see what its running kernels wait for, so each chain of
/// waits ends at such a kernel. A chain can suggest a cause, but never proves a deadlock.
class Chains {
 public:
  using Chain = std::vector<Knot::Link>;

  /// Both arguments must outlive this.
  Chains(const Snapshot& snapshot, const Rules& rules);

  [[nodiscard]] const Waits& waits() const { return waits_; }
  /// Returns the chain from `point` to running work or a running thread that assumes the least. It is empty
  /// if there is no such chain.
  [[nodiscard]] Chain from(Point point) const;
  /// Returns the chain with the most causes, and among those the shortest. It starts at work, or at an actor
  /// with this activity. It may be empty.
  [[nodiscard]] Chain most_telling(Snapshot::Activity start_in = Snapshot::Activity::cuda_call) const;
  /// Returns how many items of work a chain could end at: running kernels, and wait_values that nothing else
  /// holds.
  [[nodiscard]] Index culprits() const { return culprits_; }

  /// The chain must not be empty.
  [[nodiscard]] Finding describe_stall(const Chain& chain) &&;

 private:
  void add_end(Point point);
  void spread(Evidence up_to, const std::vector<std::vector<const Need*>>& needs_of,
              const std::vector<std::vector<Index>>& supplies_of);

  Waits waits_;
  /// For each point, the first link of its chain.
  std::vector<std::optional<Knot::Link>> next_;
  /// The points that have a chain, shortest chain first.
  std::vector<Point> reached_;
  Index culprits_ = 0;
};

}  // namespace streamjam
