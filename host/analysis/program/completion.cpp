#include "host/analysis/program/completion.hpp"

#include <algorithm>

#include "common/text/format.hpp"
#include "host/analysis/program/clues.hpp"
#include "host/analysis/program/hangs.hpp"
#include "host/analysis/program/thread_list.hpp"

namespace streamjam::watched {
namespace {

std::string script_of(const Observation& observation) {
  if (observation.threads.empty()) return "";
  const Stack& stack = observation.location_of(observation.threads.front().site(observation.now)).stack;
  const auto outermost = std::find_if(stack.rbegin(), stack.rend(), [](const StackFrame& frame) { return frame.is_python; });
  const bool is_script = outermost != stack.rend() && outermost->function == "<module>" && outermost->file.ends_with(".py");
  return is_script ? std::string(file_name(outermost->file)) : "";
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
