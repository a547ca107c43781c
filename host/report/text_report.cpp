#include "host/report/text_report.hpp"

#include <algorithm>

#include "common/text/format.hpp"
#include "common/text/units.hpp"
#include "host/report/exploration_report.hpp"
#include "host/report/finding_report.hpp"

namespace streamjam {
namespace {

std::string counted(std::uint64_t count, std::string_view noun) {
  return text("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string headline(const Result& result) {
  const Outcome& outcome = result.outcome;
  const Finding& finding = outcome.finding;
  const bool is_model = result.engine == Engine::model;
  const auto where = is_model ? text("model of {}", result.profile) : result.gpu;
  const auto causes = causes_in_words(finding.causes);
  const auto causes_or_error = causes.empty() ? finding.error_name() : causes;
  if (result.exploration) {
    const auto what = finding.verdict == Verdict::completes
                          ? ""
                          : (finding.reason.empty() ? causes_or_error : finding.reason) + ", in ";
    const auto round = finding.verdict == Verdict::deadlock ? text("round {} of ", finding.round) : "";
    return text("{}: {}{}{} ({}, searched for {})", name_of(finding.verdict), what, round, result.scenario,
                where, show_time(outcome.elapsed));
  }
  switch (finding.verdict) {
    case Verdict::completes:
      return text("completes: {} ({}, {} {}, at most {} at once, {} used)", result.scenario, where,
                  is_model ? "modelled in" : "ran in", show_time(outcome.elapsed),
                  counted(outcome.peak_concurrency, "kernel"), counted(outcome.sms_used, "SM"));
    case Verdict::deadlock:
      return text("deadlock: {}, in round {} of {} ({}, found in {})", causes, finding.round, result.scenario,
                  where, show_time(outcome.to_verdict));
    case Verdict::stall:
      return text("stall: {}{}, in round {} of {} ({})", finding.reason,
                  causes.empty() ? "" : "; likely " + causes, finding.round, result.scenario, where);
    case Verdict::error: return text("error: {}, in {} ({})", causes_or_error, result.scenario, where);
    default: return text("inconclusive: {}, in {} ({})", finding.reason, result.scenario, where);
  }
}

std::string failure_line(const Failure& failure, const std::string& file) {
  if (failure.line == 0) return failure.message;
  const auto name = failure.name.starts_with("cuda") ? text(" ({})", failure.name) : "";
  return text("{}: {} in thread {}: {}{}", place(file, failure.line), failure.call, failure.thread,
              failure.message, name);
}

std::string judgement(const Result& result) {
  if (result.outcome.interrupted) return "interrupted";
  if (!result.passed()) return "FAIL: " + join(result.unmet, "; ");
  return result.expected == Verdict::completes ? "pass"
                                               : text("pass: this {} was expected", name_of(result.expected));
}

std::vector<std::string> notes(const Result& result) {
  const Finding& finding = result.outcome.finding;
  std::vector<std::string> lines = result.misspellings;
  for (auto& line : lines) line.insert(0, "warning: ");
  if (const auto stuck = finding.pending ? also_stuck(*finding.pending) : ""; !stuck.empty())
    lines.push_back("also stuck: " + stuck);
  if (result.exploration && finding.verdict == Verdict::inconclusive) {
    std::ranges::move(undecided_in_words(*result.exploration), std::back_inserter(lines));
  } else if (result.exploration) {
    lines.push_back(coverage_in_words(*result.exploration, finding.verdict));
  }
  if (!result.exploration && result.engine == Engine::model && finding.verdict == Verdict::completes)
    lines.emplace_back("these figures are the model's prediction, not a measurement");
  if (!result.note.empty()) lines.push_back(result.note);
  if (result.outcome.replayed) lines.push_back(replay_in_words(*result.outcome.replayed, result.file));
  if (const auto inferred = inferred_waits(finding.cycle, result.profile); !inferred.empty())
    lines.push_back(inferred);
  for (Index index = 0; index < finding.fixes.size(); ++index) {
    auto line = text("{}: {}", index == 0 ? "fix" : " or", finding.fixes[index].advice);
    if (index < result.fix_trials.size()) {
      const FixTrial& trial = result.fix_trials[index];
      std::string status(name_of(trial.status));
      std::ranges::replace(status, '-', ' ');
      line += text(" [{}: {}]", status, trial.detail);
    }
    lines.push_back(line);
  }
  if (result.tries > 1) {
    lines.push_back(text("hung in {} of {} tries ({:.0f}%)", result.hung, result.tries,
                         100.0 * static_cast<double>(result.hung) / static_cast<double>(result.tries)));
  }
  for (const auto& [name, value] : result.environment) lines.push_back(text("with {}={}", name, value));
  if (finding.verdict != Verdict::completes && !result.rerun.empty())
    lines.push_back("again: " + result.rerun);
  if (!result.replay_command.empty()) lines.push_back("on a GPU: " + result.replay_command);
  lines.push_back(judgement(result));
  return lines;
}

}  // namespace

std::string text_report(const Result& result, bool with_pending) {
  const Finding& finding = result.outcome.finding;
  std::string report = printable(headline(result)) + "\n";
  if (finding.verdict != Verdict::completes) report += "\n";
  if (!finding.cycle.empty()) report += draw(cycle_table(finding.cycle), 2) + "\n";
  if (finding.failure) report += text("  {}\n\n", printable(failure_line(*finding.failure, result.file)));
  if (result.exploration)
    report += schedule_in_words(*result.exploration, result.outcome.finding.cycle, result.file);
  if (result.shrunk) report += shrunk_in_words(*result.shrunk);
  const bool has_no_other_evidence =
      finding.verdict == Verdict::stall || finding.verdict == Verdict::inconclusive;
  if (finding.pending && (with_pending || has_no_other_evidence)) {
    report += text("  pending:\n{}\n", draw(pending_table(*finding.pending), 4));
  }
  for (const auto& line : notes(result)) report += text("  {}\n", printable(line));
  return report;
}

std::string text_report(const Refusal& refusal) {
  std::string where = refusal.file.empty() ? "streamjam" : refusal.file;
  if (refusal.position.line > 0) where += text(":{}:{}", refusal.position.line, refusal.position.column);
  return printable(text("{}: error: {}", where, refusal.message)) + "\n";
}

}  // namespace streamjam
