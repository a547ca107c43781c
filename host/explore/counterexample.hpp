#pragma once

#include "host/analysis/diagnose/diagnose.hpp"
#include "host/explore/explore.hpp"
#include "host/explore/search.hpp"

// These functions write a schedule into a journal, as a real run would, so that the watchdog's diagnosis can
// read it.
namespace streamjam::explore {

/// The finding of a schedule that goes wrong, and its steps.
Explored counterexample(const Plan& plan, const Schedule& schedule);

Snapshot snapshot_at_end_of(const Plan& plan, const Walk& walk);

/// A state of the model, and the deadlocks that the diagnosis finds in it.
struct Diagnosed {
  World world;
  std::vector<Deadlock> deadlocks;
};

Diagnosed diagnose_end_of(const Plan& plan, const Walk& walk);

/// Whether some of the waiters at the walk's end stay blocked, whatever the others go on to do.
bool ends_in_deadlock(const Plan& plan, const Walk& walk);

}  // namespace streamjam::explore
