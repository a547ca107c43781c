#pragma once

#include "host/report/junit_report.hpp"
#include "host/steer/provoke.hpp"

// The reports of `run -- COMMAND`.
namespace streamjam {

/// What a report needs besides the result: commands to paste, each empty if there is none.
struct ProvokedCommands {
  std::string again;
  std::string replay;
};

std::string text_report(const steer::Provoked& result, const ProvokedCommands& commands);
std::string json_report(const steer::Provoked& result, const ProvokedCommands& commands);
TestCase case_of(const steer::Provoked& result, const ProvokedCommands& commands);

/// One line, for a try that is about to begin. `tries` is the most that the search makes.
std::string progress_in_words(std::uint64_t number, std::uint64_t tries, const steer::Aim& aim);
/// The verdict and what it rests on, with no full stop.
std::string summary_of(const steer::Provoked& result);
/// What the search or the replay did, a line for each point.
std::vector<std::string> account_of(const steer::Provoked& result);
FixTrial trial_of(const steer::TriedFix& fix);

}  // namespace streamjam
