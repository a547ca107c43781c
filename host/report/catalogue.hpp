#pragma once

#include <string>
#include <vector>

#include "common/scenario/expectation.hpp"

namespace streamjam {

struct CatalogueEntry {
  std::string name;
  std::string description;
  Expectation expected;
  /// For a fixed twin, whose name is another scenario's with a suffix: that other scenario.
  std::string twin_of;
  /// What it expects under the portable profile.
  Expectation expected_if_portable;
};

/// The built-in scenarios, by name, each followed by its twins.
std::vector<CatalogueEntry> catalogue();

std::vector<std::string> scenarios_showing(Cause cause);

std::string text_report(const std::vector<CatalogueEntry>& entries);

}  // namespace streamjam
