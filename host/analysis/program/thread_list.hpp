#pragma once

#include "common/finding/finding.hpp"
#include "host/trace/observation.hpp"

namespace streamjam::watched {

/// The function of the callback that this work runs, or "" if it has no name that would help.
std::string host_function_of(const Entry& work, const Observation& observation);
/// "thread main", or "callback push_result".
std::string label_of(Id thread, const Observation& observation);

/// Each live thread of the program, with its wait and its stack, from an observation in full. Those that
/// `diagnosed` has as stuck behind the cycle stay marked so.
std::vector<Pending::Thread> list_threads(const Observation& observation,
                                          const std::vector<Pending::Thread>& diagnosed = {});

}  // namespace streamjam::watched
