#pragma once

#include "host/analysis/blame/blame.hpp"
#include "host/analysis/timeline/timeline.hpp"

namespace streamjam::blame {

/// The phase, with the reason on each piece of work that was late. If it has more than about `most_spans`,
/// only a stretch from its middle.
Timeline timeline_of(const Execution& execution, const Phase& phase, const Blame& blame, Index most_spans);

/// Such as "main.cu:12 in worker", or "an unknown line".
std::string place_of(const Execution::Site& site);

}  // namespace streamjam::blame
