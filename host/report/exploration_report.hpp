#pragma once

#include <string>

#include "host/run/result.hpp"

namespace streamjam {

/// One line: which schedules go wrong, or how far an unfinished search got.
std::string coverage_in_words(const Exploration& exploration, Verdict verdict);

/// The end of the schedule as a table, or nothing if there is no schedule.
std::string schedule_in_words(const Exploration& exploration, const std::string& file);

/// The scenario's text, indented, under a line that says how small it is.
std::string shrunk_in_words(const Shrunk& shrunk);

std::string replay_in_words(const Replayed& replayed, const std::string& file);

}  // namespace streamjam
