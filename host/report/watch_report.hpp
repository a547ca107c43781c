#pragma once

#include <string>

#include "host/report/junit_report.hpp"
#include "host/watch/watch.hpp"

namespace streamjam {

// Each of these is empty where there is nothing to say.

/// A hang, a crash, or what is pending. Once a hang has cleared, it says only that.
std::string finding_in_words(const ProcessReport& report);
std::string warnings_in_words(const ProcessReport& report);
/// One line for a process that ended with no hang.
std::string completion_in_words(const ProcessReport& report);

// A process passes if it completes with none of the `failing` warnings.
std::vector<TestCase> cases_of(const Watched& watched, const std::vector<WarningKind>& failing);
std::string json_report(const Watched& watched, const std::vector<WarningKind>& failing);

bool has_any(const ProcessReport& report, const std::vector<WarningKind>& kinds);

}  // namespace streamjam
