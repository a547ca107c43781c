#pragma once

#include <string>

#include "host/run/result.hpp"

namespace streamjam {

/// One line that says whether all, some or no schedules go wrong, or how far an unfinished search got.
std::string coverage_in_words(const Exploration& exploration, Verdict verdict);

/// For an unfinished search: what it covered, why it is large, and what to try next.
std::vector<std::string> undecided_in_words(const Exploration& exploration);

std::string progress_in_words(const SearchProgress& progress, Duration budget);

/// The last steps of the failing schedule as a table, or an empty string if there is no such schedule. Of a
/// long one, it keeps the steps of those in the `cycle`.
std::string schedule_in_words(const Exploration& exploration, const std::vector<Edge>& cycle,
                              const std::string& file);

/// The shrunk scenario's YAML, indented, under a line that says whether it is known to be the smallest.
std::string shrunk_in_words(const Shrunk& shrunk);

std::string replay_in_words(const Replayed& replayed, const std::string& file);

}  // namespace streamjam
