#pragma once

#include <functional>

#include "host/analysis/program/lost_time.hpp"

namespace streamjam::watched {

/// Gives the location of a site. Only the sites that get a warning are looked up.
using Locate = std::function<const Location&(Id site)>;

/// One for each line and kind, the costliest first. `observation` is the process's last, with its incidents,
/// and `exited` is as in the trace.
std::vector<Warning> collect_warnings(const Observation& observation, Stamp exited, const LostTime& lost_time,
                                      const Rules& rules, const Locate& locate);

}  // namespace streamjam::watched
