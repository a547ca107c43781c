#pragma once

#include <functional>

#include "common/plan/plan.hpp"

namespace streamjam::bench {

/// Does by hand, with empty kernels and no pool, journal or watchdog, what the plan of a mapping does.
/// Returns the time that took, from the return of `when_ready`.
Duration run_bare_loop(const Plan& plan, const std::function<void()>& when_ready = [] {});

}  // namespace streamjam::bench
