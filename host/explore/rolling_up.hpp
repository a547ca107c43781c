#pragma once

#include <optional>

#include "common/plan/plan.hpp"

namespace streamjam::explore {

/// Finds steps that were written out more than `longest_kept` times in a row, as in a record of a program,
/// and returns the plan with a loop in place of each such run. Returns nothing if there is none.
///
/// The new plan has the same schedules, but other numbers for its ops and rounds. It is only fit for a
/// search.
std::optional<Plan> rolled_up(const Plan& plan, std::uint64_t longest_kept);

}  // namespace streamjam::explore
