#pragma once

#include <string>
#include <vector>

#include "host/analysis/program/process_report.hpp"

namespace streamjam {

/// The findings of several processes at one moment, as one report. Processes in the same state are merged,
/// and the one that differs comes first.
std::string job_in_words(const std::vector<ProcessReport>& reports);

}  // namespace streamjam
