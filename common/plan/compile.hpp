#pragma once

#include "common/plan/plan.hpp"
#include "common/scenario/scenario.hpp"

namespace streamjam {

/// Checks a scenario and flattens it for the GPU that `profile` describes. The same input always gives
/// the same plan, so two processes can share a journal. Throws InputError.
Plan compile(const Scenario& scenario, const Profile& profile, Functions functions = Functions::described);

/// What may follow the verb `call`.
Words names_of_single_calls();

}  // namespace streamjam
