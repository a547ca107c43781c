#pragma once

#include "host/run/result.hpp"

// What `check` does with one scenario, which has its params and variables in place.
namespace streamjam {

/// Fills in the result's seed, outcome, exploration and replay.
void check(const Scenario& scenario, const Plan& plan, const ExploreOptions& options, Result& result);

/// The smallest scenario in which a search finds the same verdict and causes, if something went wrong. The
/// whole of the shrinking has the time budget of one search.
std::optional<Shrunk> shrink_finding(const Job& job, const Finding& finding, ExploreOptions options);

/// Adds what smaller versions of an undecided scenario show, and what to try next. That takes up to a tenth
/// of the time budget.
void advise_if_undecided(const Job& job, ExploreOptions options, Result& result);

}  // namespace streamjam
