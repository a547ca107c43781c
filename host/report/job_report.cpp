#include "host/report/job_report.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "common/text/format.hpp"
#include "host/report/watch_report.hpp"

namespace streamjam {
namespace {

/// It leaves out ids and addresses, which differ between processes that are in the same state.
std::string state_of(const ProcessReport& report) {
  const Finding& finding = report.finding;
  std::string state = text("{} {} {} {} {} {}", report.program, report.script, name_of(finding.verdict),
                           finding.reason, finding.error_name(), report.cleared_after.has_value());
  for (const Edge& edge : finding.cycle) state += text("\n{}:{} {}", edge.file, edge.line, edge.function);
  for (const NamedKernel& kernel : finding.kernels) state += "\n" + kernel.name;
  if (!finding.cycle.empty() || !finding.pending) return state;
  std::set<std::string> places;
  for (const Pending::Thread& thread : finding.pending->threads) {
    if (&thread == finding.pending->threads.data() ||
        std::ranges::any_of(thread.stack, &StackFrame::is_users))
      places.insert(text("\n{} {}:{}", thread.call, thread.file, thread.line));
  }
  for (const auto& place : places) state += place;
  return state;
}

}  // namespace

std::string job_in_words(const std::vector<ProcessReport>& reports) {
  std::vector<std::vector<const ProcessReport*>> groups;
  std::map<std::string, Index> places;
  for (const ProcessReport& report : reports) {
    const auto [place, is_new] = places.try_emplace(state_of(report), groups.size());
    (is_new ? groups.emplace_back() : groups[place->second]).push_back(&report);
  }
  // A rank that has not hung is likely to be the one that the others wait for.
  std::ranges::stable_sort(groups, {}, [](const auto& group) {
    const ProcessReport& first = *group.front();
    const bool has_finding = first.finding.verdict != Verdict::inconclusive;
    return std::tuple{first.rank.empty() && !has_finding, group.size(), has_finding};
  });
  std::string words;
  if (groups.size() > 1)
    words = text("streamjam: {} processes are in {} states; the one that differs comes first\n\n",
                 reports.size(), groups.size());
  for (auto& group : groups) {
    std::ranges::stable_sort(
        group, {}, [](const ProcessReport* report) { return std::pair{report->rank.size(), report->rank}; });
    words += (&group == groups.data() ? "" : "\n") + finding_in_words(*group.front(), group);
  }
  return words;
}

}  // namespace streamjam
