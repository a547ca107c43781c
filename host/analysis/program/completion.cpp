#include "host/analysis/program/completion.hpp"

#include "host/analysis/program/clues.hpp"
#include "host/analysis/program/hangs.hpp"
#include "host/analysis/program/thread_list.hpp"

namespace streamjam::watched {

void complete(ProcessReport& report, const Observation& observation, const Rules& rules) {
  Finding& finding = report.finding;
  if (!finding.pending) finding.pending = Pending{.streams = pending_work_in(observation, rules)};
  finding.pending->threads = list_threads(observation, finding.pending->threads);
  add_clues(finding, observation);
  report.dialect = dialect_of(observation);
  translate(finding.fixes, report.dialect);
}

}  // namespace streamjam::watched
