#pragma once

#include "host/explore/folding.hpp"

namespace streamjam::explore {

/// The groups of loops with more rounds than `longest_unfolded` that have a period, outer loops first.
std::vector<Folding::Group> foldable_groups(const Plan& plan, std::uint64_t longest_unfolded);

}  // namespace streamjam::explore
