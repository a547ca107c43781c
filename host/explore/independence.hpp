#pragma once

#include <vector>

#include "common/plan/plan.hpp"

namespace streamjam::explore {

/// Returns, for each op, whether it is a CUDA call that commutes with every call of every other thread.
std::vector<bool> independent_calls(const Plan& plan, bool queues_can_fill);

/// Returns, for each op, whether it is a host step that commutes with all that other threads do.
std::vector<bool> independent_host_steps(const Plan& plan);

}  // namespace streamjam::explore
