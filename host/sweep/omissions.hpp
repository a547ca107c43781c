#pragma once

#include <optional>

#include "common/scenario/scenario.hpp"

// To learn what a kind of step costs, `bench` measures the same work without it.
namespace streamjam {

enum class Omitted : std::uint8_t { copies, callbacks };

constexpr std::string_view name_of(Omitted value) {
  switch (value) {
    case Omitted::copies: return "copies";
    case Omitted::callbacks: return "callbacks";
  }
  return {};
}

/// How a row ran with one kind of step left out.
struct Omission {
  Omitted without = Omitted::copies;
  /// Its rate divided by the row's, and the noise of the two rates added together.
  double ratio = 1;
  double noise = 0;
};

/// The scenario without those steps. Unset if it has none, or if one of them signals or waits, so that the
/// rest would not work alike. The description of a function is left as it is, since the function would be.
std::optional<Scenario> scenario_without(Scenario scenario, Omitted omitted);

}  // namespace streamjam
