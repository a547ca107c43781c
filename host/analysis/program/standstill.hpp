#pragma once

#include "host/analysis/program/hangs.hpp"

namespace streamjam::watched {

/// Every thread of the program has waited for another since `before`, and none is in a CUDA call.
std::optional<Hang> find_standstill(const Observation& observation, const Rules& rules, Stamp before);

}  // namespace streamjam::watched
