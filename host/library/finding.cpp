#include "host/report/json_report.hpp"

#include "host/library/internals.hpp"

namespace streamjam {
inline namespace v1 {

Finding finding_of(const Result& result) {
  const inner::Finding& found = result.outcome.finding;
  Finding finding{.verdict = found.verdict,
                  .causes = found.causes,
                  .error = found.error_name(),
                  .passed = result.passed(),
                  .is_from_gpu = result.engine == inner::Engine::cuda,
                  .elapsed_seconds = seconds_of(result.outcome.elapsed),
                  .report = text_report(result, true),
                  .json = json_report({result}, {})};
  for (const inner::Edge& edge : found.cycle)
    finding.cycle.push_back({edge.waiter, edge.why, edge.waits_for, edge.observed, edge.file, edge.line});
  for (const Fix& fix : found.fixes) finding.fixes.push_back(fix.advice);
  if (!result.exploration && result.has_counted(Figure::peak_concurrency))
    finding.peak_concurrency = result.outcome.peak_concurrency;
  return finding;
}

std::ostream& operator<<(std::ostream& out, Verdict verdict) {
  return out << name_of(verdict);
}

std::ostream& operator<<(std::ostream& out, Cause cause) {
  return out << name_of(cause);
}

std::ostream& operator<<(std::ostream& out, const Finding& finding) {
  return out << finding.report;
}

}  // namespace v1
}  // namespace streamjam
