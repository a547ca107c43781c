#pragma once

#include "host/analysis/program/process_report.hpp"
#include "host/analysis/record/script.hpp"
#include "host/trace/history.hpp"
#include "host/trace/observation.hpp"

namespace streamjam::watched {

/// The steps of a history, up to the moment of `observation`. If the finding is a hang, the observation adds
/// the work that was pending and the steps that never ended. A scenario has one context, so only the calls in
/// `domain` are kept.
Script read_script(const History& history, const Observation& observation, const Finding& finding, Id domain);

}  // namespace streamjam::watched
