#pragma once

#include <string>
#include <vector>

#include "common/plan/plan.hpp"

namespace streamjam {

/// Returns a warning for each mutex or flag whose name looks like a misspelling of another. Mutexes and flags
/// are not declared, so a typo makes a new one, and that can hide a hang.
std::vector<std::string> likely_misspellings(const Plan& plan);

}  // namespace streamjam
