#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "common/base/index.hpp"

namespace streamjam {

/// A source of choices: given N, it returns a number from 0 to N - 1. Lower numbers make simpler scenarios.
using Draw = std::function<Index(Index)>;

/// The YAML of a small scenario, whose steps are chosen by `draw`. A few of these scenarios do not compile.
std::string draw_scenario(const Draw& draw);

/// The YAML of a service: pools of workers with queues, callbacks that lock, and buffers. Its params
/// `workers` and `rounds` set its size.
std::string draw_service(const Draw& draw);

enum class Family : std::uint8_t { small_scenarios, services };

/// The YAML of a random scenario that compiles. A seed gives the same scenario on every machine.
std::string generate_scenario(std::uint64_t seed, Family family = Family::small_scenarios);

}  // namespace streamjam
