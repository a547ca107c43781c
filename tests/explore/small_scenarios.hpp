#pragma once

#include "host/validate/grammar.hpp"
#include "tests/support/scenarios.hpp"

// Random scenarios that are small enough for a search with no reduction.
namespace streamjam::testing {

/// A GPU so small that a few steps can fill its queues and its SMs.
Profile cramped_gpu(const Draw& draw);

/// Drops a step, or moves it.
void plant_fault(Scenario& scenario, const Draw& draw);

Scenario small_service(const Draw& draw);

/// Two or three threads that hand a buffer, a mutex or a signal to each other, in each way that a proof
/// follows.
Scenario small_hand_over(const Draw& draw);

/// Two threads that each perform a few steps several times over, written out, with other steps around them.
Scenario small_record(const Draw& draw);

}  // namespace streamjam::testing
