#include "host/analysis/program/completion.hpp"

#include <algorithm>

#include "common/text/format.hpp"
#include "host/analysis/program/clues.hpp"
#include "host/analysis/program/hangs.hpp"
#include "host/analysis/program/thread_list.hpp"

namespace streamjam::watched {
namespace {

std::string script_of(const Observation& observation) {
  for (const auto& [site, location] : observation.locations) {
    const Stack& stack = location.stack;
    const auto outermost =
        std::find_if(stack.rbegin(), stack.rend(), [](const StackFrame& frame) { return frame.is_python; });
    const bool is_whole =
        std::ranges::count_if(stack, &StackFrame::is_python) < std::ptrdiff_t{most_python_frames};
    if (outermost != stack.rend() && is_whole && outermost->function == "<module>" &&
        outermost->file.ends_with(".py"))
      return std::string(file_name(outermost->file));
  }
  return "";
}

}  // namespace

void complete(ProcessReport& report, const Observation& observation, const Rules& rules) {
  Finding& finding = report.finding;
  if (!finding.pending) finding.pending = Pending{.streams = pending_work_in(observation, rules)};
  finding.pending->threads = list_threads(observation, finding.pending->threads);
  add_clues(finding, observation);
  report.script = script_of(observation);
  report.dialect = dialect_of(observation);
  translate(finding.fixes, report.dialect);
}

}  // namespace streamjam::watched
