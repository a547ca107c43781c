#pragma once

#include <string>
#include <vector>

#include "common/finding/finding.hpp"
#include "host/report/table.hpp"

// Turns the parts of a finding into text. Reports on scenarios and reports on watched programs both use
// these.
namespace streamjam {

Words cause_names(const std::vector<Cause>& causes);

/// For example, "legacy-stream + blocking-copy".
std::string causes_in_words(const std::vector<Cause>& causes);

/// "file:line", and the function if there is one.
std::string place_in_words(const std::string& file, int line, const std::string& function);

/// The cycle must not be empty.
Table cycle_table(const std::vector<Edge>& cycle);
Table pending_table(const Pending& pending, std::size_t most_per_stream = 16);

// Each of these returns an empty string if it has nothing to report.
std::string also_stuck(const Pending& pending);
std::string inferred_waits(const std::vector<Edge>& cycle, const std::string& profile);

}  // namespace streamjam
