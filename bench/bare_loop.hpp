#pragma once

#include <cstdint>
#include <functional>

#include "common/plan/plan.hpp"

namespace streamjam::bench {

enum class BareKernel : std::uint8_t { same, empty };

/// Does by hand, with no pool, journal or watchdog, what the plan of a mapping does. Returns the time that
/// took, from the return of `when_ready`.
Duration run_bare_loop(const Plan& plan, BareKernel kernel, const std::function<void()>& when_ready = [] {});

}  // namespace streamjam::bench
