#pragma once

#include "host/analysis/record/step_writer.hpp"

namespace streamjam::watched {

/// The keys of a scenario from `streams` to `threads`, as YAML.
std::string print_steps(const WrittenSteps& steps);

}  // namespace streamjam::watched
