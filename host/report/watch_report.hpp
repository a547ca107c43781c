#pragma once

#include <string>

#include "host/report/junit_report.hpp"
#include "host/watch/watch.hpp"

namespace streamjam {

// Each of the next three returns an empty string if it has nothing to report.

/// Describes a hang, a crash, or the work that is pending. For a hang that has since cleared, it says only
/// that. `alike` lists all the processes that are in this state, if there are several.
std::string finding_in_words(const ProcessReport& report,
                             const std::vector<const ProcessReport*>& alike = {});
std::string warnings_in_words(const ProcessReport& report);
/// One line for a process that ended with no hang.
std::string completion_in_words(const ProcessReport& report);

// In these two reports, a process passes if it completes and has no warning of a kind that is listed in
// `failing`.
std::vector<TestCase> cases_of(const Watched& watched, const std::vector<WarningKind>& failing);
std::string json_report(const Watched& watched, const std::vector<WarningKind>& failing);

bool has_passed(const ProcessReport& report, const std::vector<WarningKind>& failing);
std::string message_of(const Warning& warning);
/// The limits of this report, besides those on the running kernel.
std::vector<std::string> what_was_not_seen(const ProcessReport& report);
bool has_any(const ProcessReport& report, const std::vector<WarningKind>& kinds);

}  // namespace streamjam
