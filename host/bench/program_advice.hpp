#pragma once

#include "host/bench/program_bench.hpp"

namespace streamjam {

/// Of the rows that are faster than the program as it is written, and about as fast as the fastest, the
/// first. Rows come in the order of the effort to adopt them. nullptr if none is faster.
const ProgramRow* recommended_row(const BenchedProgram& benched);

/// Whole sentences. Each piece of advice has the figure that was measured, or is called an estimate.
std::vector<std::string> advice_for(const BenchedProgram& benched);

std::string_view fix_for(blame::Delay delay, bool is_python);
/// A phrase that names both lines.
std::string reliance_in_words(const blame::Reliance& reliance);

}  // namespace streamjam
