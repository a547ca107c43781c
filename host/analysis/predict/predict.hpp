#pragma once

#include "common/driver/rules.hpp"
#include "host/analysis/predict/dependencies.hpp"
#include "host/analysis/predict/prediction.hpp"
#include "host/trace/observer.hpp"

namespace streamjam::watched {

Dependencies gather_dependencies(Observer& observer);

/// Finds the cycles in a process's trace, and gives them names and lines.
Predictions predict(Observer& observer, const Rules& rules);

}  // namespace streamjam::watched
