#pragma once

#include <string>

#include "host/explore/explore.hpp"
#include "host/run/job.hpp"

namespace streamjam {

/// What is known of a scenario that was too large to decide. Both are in words, and may be empty.
struct SmallerVersions {
  std::string covered;
  std::string next_step;
};

/// Checks the scenario with fewer copies of its threads, or else with fewer rounds, within the time budget of
/// `options`.
SmallerVersions check_smaller_versions(const Job& job, ExploreOptions options);

}  // namespace streamjam
