#pragma once

#include "common/finding/finding.hpp"
#include "host/trace/observation.hpp"

namespace streamjam::watched {

/// If a kernel has faulted, that becomes the finding, since a stall or an exit only follows from it. A
/// deadlock or a crash keeps its verdict, and gets the error as a clue.
void add_gpu_error(Finding& finding, const Observation& observation);

}  // namespace streamjam::watched
