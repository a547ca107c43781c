#pragma once

#include "host/trace/observation.hpp"

namespace streamjam::watched {

/// Sets the observation's `running`: each of the view's kernels, with the launch in the trace that it came
/// from.
void join_to_launches(const GpuView& view, Observation& observation);

}  // namespace streamjam::watched
