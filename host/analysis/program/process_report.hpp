#pragma once

#include <optional>
#include <string>
#include <vector>

#include "common/driver/environment.hpp"
#include "common/finding/finding.hpp"
#include "host/analysis/program/advice.hpp"
#include "host/analysis/program/warning.hpp"

namespace streamjam {

/// The reason of a process that seemed to complete, but was not followed in full.
inline constexpr const char* not_watched = "not watched";

/// Everything that a report says about one watched process.
struct ProcessReport {
  std::string program;
  /// The file that a Python program runs, where a stack shows it.
  std::string script;
  int process = 0;
  /// Empty until the process has used one.
  std::string gpu;
  std::string profile;
  Environment environment;
  /// Why it was not followed in full. Empty if it was.
  std::string problem;
  /// The version of its interpreter, if that is one whose frames cannot be read.
  std::string unread_python;
  Dialect dialect = Dialect::cuda;

  /// Its latest hang, or else how it stands or how it ended.
  Finding finding{.verdict = Verdict::inconclusive, .reason = "still running"};
  /// After a hang: from the start of the last wait that it rests on.
  Duration to_verdict{};
  /// How long the hang had lasted when it cleared.
  std::optional<Duration> cleared_after;
  /// It was still running at the deadline, and was killed for that.
  bool has_passed_deadline = false;
  std::vector<Warning> warnings;
  /// How many hangs and warnings a suppressions file has left out.
  Index suppressed = 0;
};

}  // namespace streamjam
