#pragma once

#include "host/run/runner.hpp"

namespace streamjam {

/// A command to paste, which runs or checks the scenario as for that result. `replay` is a file, or empty.
std::string command_for(const RunOptions& options, const Scenario& scenario, const Result& result,
                        const std::string& replay);

}  // namespace streamjam
