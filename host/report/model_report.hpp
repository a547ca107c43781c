#pragma once

#include <string>
#include <vector>

#include "host/analysis/program/process_report.hpp"

namespace streamjam {

/// What a reader must know of a process that ran on the model. Empty for any other.
std::vector<std::string> notes_of_model(const ProcessReport& report);

/// A JSON Schema for the files of `--kernels`.
std::string kernels_schema();

}  // namespace streamjam
