#pragma once

#include "host/sweep/sweep.hpp"

// A line for each result or row. Text that a spreadsheet would take for a formula gets an apostrophe first.
namespace streamjam {

std::string csv_report(const std::vector<Result>& results);
std::string csv_report(const Swept& swept);

}  // namespace streamjam
