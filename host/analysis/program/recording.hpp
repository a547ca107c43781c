#pragma once

#include <string>

#include "host/analysis/program/process_report.hpp"

namespace streamjam::watched {

/// A scenario file of each thread's last calls and all pending work. Comments mark what could not be seen.
/// Empty if there were no such calls.
std::string record_scenario(const Observation& observation, const ProcessReport& report);

}  // namespace streamjam::watched
