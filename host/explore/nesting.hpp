#pragma once

#include <vector>

#include "common/plan/plan.hpp"

namespace streamjam::explore {

/// Says where each op stands in its plan. Every vector is indexed by op.
struct Nesting {
  explicit Nesting(const Plan& plan);

  /// The step of a thread that holds the op: its callback or graph launch, or else the op itself.
  std::vector<Index> step;
  /// The op's place in its routine. A graph's node has none.
  std::vector<Index> place;
  /// The innermost loop around the op in its own routine, or no_index.
  std::vector<Index> loop;
};

}  // namespace streamjam::explore
