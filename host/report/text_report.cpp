#include "host/report/text_report.hpp"

#include <algorithm>

#include "common/text/format.hpp"
#include "common/text/units.hpp"
#include "host/report/exploration_report.hpp"
#include "host/report/table.hpp"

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
  Words names;
  for (const Cause cause : finding.causes) names.push_back(name_of(cause));
  const auto causes = join(names, " + ");
  const auto causes_or_error = causes.empty() && finding.failure ? finding.failure->name : causes;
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

/// Each row ends by leading into the next, and a wait's reason opens the row of what it waits for.
Table cycle_table(const std::vector<Edge>& cycle) {
  Table table;
  std::string lead;
  for (const Edge& edge : cycle) {
    table.push_back({edge.waiter, place(edge.file, edge.line), lead + edge.why});
    lead = edge.because.empty() ? "which " : text("because {}; it ", edge.because);
  }
  const Edge& last = cycle.back();
  table.push_back({last.waits_for, "", last.because.empty() ? "" : "because " + last.because});
  return table;
}

std::string call_of(const Pending::Thread& thread) {
  const bool is_cuda_call = thread.call.starts_with("cu");
  return is_cuda_call || thread.subject.empty() ? thread.call : text("{} {}", thread.call, thread.subject);
}

std::string label_of(const Pending::Thread& thread) {
  return (thread.is_callback ? "" : "thread ") + thread.name;
}

std::string also_stuck(const Pending& pending) {
  constexpr std::size_t most_named = 6;
  std::vector<std::string> stuck;
  for (const auto& thread : pending.threads) {
    if (thread.stuck_behind_cycle)
      stuck.push_back(text("{} in {} (line {})", label_of(thread), call_of(thread), thread.line));
  }
  if (stuck.size() > most_named) {
    const auto more = stuck.size() - most_named;
    stuck.resize(most_named);
    stuck.push_back(text("and {} more (see --pending)", more));
  }
  return join(stuck, ", ");
}

std::string_view in_words(WorkState state) {
  switch (state) {
    case WorkState::in_launch_call: return "stalled: its call has not returned";
    case WorkState::waiting_for_sm: return "waiting for an SM";
    case WorkState::unobserved: return "free to run, and may have finished";
    default: return name_of(state);
  }
}

Table pending_table(const Pending& pending, const std::string& file) {
  constexpr std::size_t most_per_stream = 16;
  Table table;
  for (const auto& thread : pending.threads) {
    const bool is_in_step = thread.line > 0;
    table.push_back({label_of(thread), is_in_step ? place(file, thread.line) : "",
                     (is_in_step ? "in " : "") + call_of(thread)});
  }
  for (const auto& stream : pending.streams) {
    table.push_back({"stream " + stream.name, "", ""});
    for (Index index = 0; index < stream.work.size(); ++index) {
      const Pending::Work& work = stream.work[index];
      if (index < most_per_stream || index + 1 == stream.work.size()) {
        table.push_back({"  " + work.name + (work.count > 1 ? text(" x {}", work.count) : ""),
                         place(file, work.line), std::string(in_words(work.state))});
      } else if (index == most_per_stream) {
        table.push_back(
            {"  ...", "", text("{} more; --format json lists them", stream.work.size() - index - 1)});
      }
    }
  }
  return table;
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
  std::vector<std::string> lines;
  if (const auto stuck = finding.pending ? also_stuck(*finding.pending) : ""; !stuck.empty())
    lines.push_back("also stuck: " + stuck);
  if (result.exploration) lines.push_back(coverage_in_words(*result.exploration, finding.verdict));
  if (!result.exploration && result.engine == Engine::model && finding.verdict == Verdict::completes)
    lines.emplace_back("these figures are the model's prediction, not a measurement");
  if (result.outcome.replayed) lines.push_back(replay_in_words(*result.outcome.replayed, result.file));
  if (std::ranges::count(finding.cycle, false, &Edge::observed) > 0) {
    Words waiters;
    for (const Edge& edge : finding.cycle) {
      if (!edge.observed) waiters.emplace_back(edge.waiter);
    }
    lines.push_back(
        text("inferred from profile {}: the wait of {}", result.profile, join(waiters, ", and of ")));
  }
  for (Index index = 0; index < finding.fixes.size(); ++index) {
    auto line = text("{}: {}", index == 0 ? "fix" : " or", finding.fixes[index].advice);
    if (index < result.fix_trials.size()) {
      const FixTrial& trial = result.fix_trials[index];
      line +=
          text(" [{}: {}]", trial.status == FixTrial::Status::not_tried ? "not tried" : name_of(trial.status),
               trial.detail);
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
  if (result.exploration) report += schedule_in_words(*result.exploration, result.file);
  if (result.shrunk) report += shrunk_in_words(*result.shrunk);
  const bool has_no_other_evidence =
      finding.verdict == Verdict::stall || finding.verdict == Verdict::inconclusive;
  if (finding.pending && (with_pending || has_no_other_evidence)) {
    report += text("  pending:\n{}\n", draw(pending_table(*finding.pending, result.file), 4));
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
