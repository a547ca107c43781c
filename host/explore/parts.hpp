#pragma once

#include <vector>

#include "common/plan/plan.hpp"

namespace streamjam::explore {

/// Returns, for each thread, the number of its *part*. Threads of different parts share no flag, no barrier,
/// and no mutex whose lock is marked in `may_last`.
std::vector<Index> parts_of_threads(const Plan& plan, const std::vector<bool>& may_last);

}  // namespace streamjam::explore
