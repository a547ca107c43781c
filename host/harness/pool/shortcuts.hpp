#pragma once

#include <cstdint>
#include <vector>

#include "common/plan/plan.hpp"

namespace streamjam {

/// How a launch step can be made in one Streak with the steps after it, so that a chain costs the same
/// however it is written.
struct Shortcut {
  /// How many steps from this one on each launch one plain kernel in the same lane, equally often, and are
  /// next to each other in the plan's ops. Empty kernels must have one shape too.
  std::uint32_t alike_steps = 1;
  /// The step is a plain launch, and is all that a loop holds. The loop is the next step.
  bool is_whole_loop = false;
};

/// One for each step of the routine.
std::vector<Shortcut> shortcuts_in(const Plan& plan, Index routine);

}  // namespace streamjam
