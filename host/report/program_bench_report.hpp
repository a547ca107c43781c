#pragma once

#include "host/bench/program_bench.hpp"
#include "host/report/json_report.hpp"
#include "host/report/junit_report.hpp"

// The reports of `bench` for a program. `program` is the name under which it appears.
namespace streamjam {

/// For a program that hung or failed, that is the report of `watch`, and the end of its standard error.
std::string text_report(const BenchedProgram& benched, const std::string& program);
std::string json_report(const BenchedProgram& benched, const std::string& program, Timelines timelines);
/// One for each row. A row fails if it is slower than the earlier one.
std::vector<TestCase> cases_of(const BenchedProgram& benched, const std::string& program);

/// Why a plain run gave no figures, as a phrase that follows the program's name.
std::string why_no_figures(const ProgramRun& run);

}  // namespace streamjam
