#pragma once

#include "common/finding/finding.hpp"
#include "host/trace/observation.hpp"

namespace streamjam::watched {

/// Adds to the finding of a process that went wrong what it had done before: a fork, an exit with threads
/// still running, or a call that the driver refused. These may add causes and fixes. The observation must be
/// in full.
void add_clues(Finding& finding, const Observation& observation);

/// Whether the driver refused a call in a way that can explain a failure.
bool has_refused_call(const std::vector<Observation::Happening>& incidents);
/// For a process that exited with a failure: the error that a refused call explains, if there was one.
std::optional<Failure> failure_behind_exit(const Observation& observation);

}  // namespace streamjam::watched
