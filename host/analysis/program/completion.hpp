#pragma once

#include "common/driver/rules.hpp"
#include "host/analysis/program/process_report.hpp"
#include "host/trace/observation.hpp"

namespace streamjam::watched {

/// Adds to the report's finding every thread and stream, the clues, and the fixes in the program's own terms.
void complete(ProcessReport& report, const Observation& observation, const Rules& rules);

}  // namespace streamjam::watched
