#pragma once

#include <string>
#include <vector>

#include "host/analysis/program/process_report.hpp"

namespace streamjam {

/// Libraries generate names that would make a table too wide.
std::string shortened_name(const std::string& name);

/// What a text report says of kernels: who launched each, who waits for it, and what could not be seen.
std::string kernels_in_words(const ProcessReport& report);

}  // namespace streamjam
