#pragma once

#include <vector>

#include "common/journal/journal.hpp"
#include "common/plan/cue.hpp"
#include "host/harness/watchdog/replayed.hpp"

namespace streamjam {

/// Makes every step and kernel of the run wait at a gate until conduct() lets it through. Call this before
/// the worker threads start.
void close_gates(const Journal& journal);

/// Forces a run to follow a schedule. For each cue (one event of the schedule), it opens the gate and waits
/// for the event to happen. Soon after the last cue, or after an event that fails to happen, it opens all
/// gates. It returns once the journal has been released. Like the watchdog, it makes no CUDA call and uses
/// only the journal.
Replayed conduct(const Journal& journal, const std::vector<Cue>& cues);

}  // namespace streamjam
