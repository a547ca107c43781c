#pragma once

#include "host/analysis/program/process_report.hpp"
#include "host/analysis/record/names.hpp"
#include "host/trace/history.hpp"

namespace streamjam::watched {

/// A scenario file of as much of the history's end as stays readable. For a hang it has all pending work and
/// the steps that never ended, and it expects that hang. Comments mark what could not be seen. Empty if no
/// step is worth keeping.
std::string record_scenario(const History& history, const Observation& observation,
                            const ProcessReport& report, const NameLookup& lookup = {});

}  // namespace streamjam::watched
