#pragma once

#include "common/plan/plan.hpp"

// Checks of a plan that need no search. Where one is unsure, it assumes that something can go wrong.
namespace streamjam::explore {

/// Whether the op waits for a flag, a mutex or another thread.
bool may_wait(const Op& op);

/// Whether the op queues work that may wait: by itself, in a step of its callback, or in a node of its graph.
bool work_waits(const Plan& plan, const Op& op);

/// A step that can see the order of other threads' calls, or make one of them fail. nullptr if there is none.
const Op* step_that_shows_order(const Plan& plan);

/// Whether nothing in the plan waits for anything but earlier work, and no step can fail. Every schedule
/// then completes, however the driver orders it.
bool cannot_go_wrong(const Plan& plan);

}  // namespace streamjam::explore
