#pragma once

#include "host/bench/program_bench.hpp"

// CSV with one line for each result or row. Text that a spreadsheet would run as a formula is prefixed with
// an apostrophe.
namespace streamjam {

std::string csv_report(const std::vector<Result>& results);
std::string csv_report(const Swept& swept);
std::string csv_report(const BenchedProgram& benched, const std::string& program);

}  // namespace streamjam
