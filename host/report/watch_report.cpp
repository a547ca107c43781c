#include "host/report/watch_report.hpp"

#include <algorithm>

#include "common/text/format.hpp"
#include "common/text/units.hpp"
#include "host/report/finding_report.hpp"
#include "host/report/kernel_report.hpp"
#include "host/report/prediction_report.hpp"
#include "host/report/thread_report.hpp"

namespace streamjam {
namespace {

/// A library may queue dozens of kernels for one call, and the report should fit on a screen.
constexpr std::size_t most_per_stream = 4;

using Alike = std::vector<const ProcessReport*>;

std::string subject_of(const ProcessReport& report, const Alike& alike = {}, const std::string& more = "") {
  std::vector<std::string> ranks;
  std::vector<std::string> processes;
  for (const ProcessReport* each : alike.empty() ? Alike{&report} : alike) {
    if (!each->rank.empty()) ranks.push_back(each->rank);
    processes.push_back(std::to_string(each->process));
  }
  return text("{} ({}process{} {}{}{})", report.script.empty() ? report.program : report.script,
              ranks.empty() ? "" : text("rank{} {}, ", ranks.size() > 1 ? "s" : "", join(ranks, " ")),
              processes.size() > 1 ? "es" : "", join(processes, " "),
              report.gpu.empty() ? "" : ", " + report.gpu, more);
}

std::string headline(const ProcessReport& report, const Alike& alike = {}) {
  const Finding& finding = report.finding;
  const auto causes = causes_in_words(finding.causes);
  if (finding.verdict == Verdict::deadlock)
    return text("deadlock: {}, in {}", causes,
                subject_of(report, alike, ", found in " + show_time(report.to_verdict)));
  if (finding.failure)
    return text("error: {}: {} {}{}", finding.failure->name, subject_of(report, alike),
                finding.failure->message, causes.empty() ? "" : "; likely " + causes);
  return text("{}: {}{}, in {}", name_of(finding.verdict), finding.reason,
              causes.empty() ? "" : "; likely " + causes, subject_of(report, alike));
}

/// An open end is no row of the table, since the name of a variable can be very long.
std::string chain_in_words(const std::vector<Edge>& chain) {
  Table table = cycle_table(chain);
  const Edge& last = chain.back();
  if (last.waits_for == chain.front().waiter || last.because.empty()) return draw(table, 2);
  table.pop_back();
  return text("{}  {}\n", draw(table, 2), printable(text("{}: {}", last.waits_for, last.because)));
}

std::vector<std::string> notes(const ProcessReport& report) {
  const Finding& finding = report.finding;
  std::vector<std::string> lines;
  for (const Clue& clue : finding.earlier) {
    const auto where = place_in_words(clue.file, clue.line, clue.function);
    lines.push_back(text("earlier: {}{}", where.empty() ? "" : where + ": ", clue.what));
  }
  // The kernel at a chain's end is inferred too, but not from the profile.
  const std::vector waits(finding.cycle.begin(), finding.cycle.end() - (finding.ends_at_kernel ? 1 : 0));
  if (const auto inferred = inferred_waits(waits, report.profile); !inferred.empty())
    lines.push_back(
        report.has_history
            ? inferred
            : "inferred: what the CUDA call waits for, since nothing shows which stream it was given");
  if (finding.ends_at_kernel && !finding.kernels.front().seen)
    lines.emplace_back("no proof: CUDA shows only which streams are busy; work that is slow looks the same");
  for (Index index = 0; index < finding.fixes.size(); ++index)
    lines.push_back(text("{}: {}", index == 0 ? "fix" : " or", finding.fixes[index].advice));
  std::ranges::move(what_was_not_seen(report), std::back_inserter(lines));
  for (const auto& [name, value] : report.environment) lines.push_back(text("with {}={}", name, value));
  return lines;
}

/// Leaves out the work ahead of what was seen running, and cuts the
/// names that libraries generate.
std::vector<Pending::Stream> shortened(std::vector<Pending::Stream> streams) {
  for (Pending::Stream& stream : streams) {
    const auto running = std::ranges::find(stream.work, WorkState::running, &Pending::Work::state);
    if (running != stream.work.end() && !running->is_guess) stream.work.erase(stream.work.begin(), running);
    for (Pending::Work& work : stream.work) work.name = shortened_name(work.name);
  }
  return streams;
}

/// Its problem has been told already, and there is nothing to add.
bool is_only_unwatched(const ProcessReport& report) {
  return report.finding.reason == not_watched;
}

}  // namespace

std::string message_of(const Warning& warning) {
  const std::string& call = warning.location.call;
  const auto waited = [&](std::string_view what) {
    return text("{} waited for another thread's {}", what, warning.detail);
  };
  const auto origin = place_in_words(warning.origin.file, warning.origin.line, warning.origin.function);
  const auto refused = [&](std::string_view why) {
    return text("{} failed with {}, {}{}", call, warning.detail, why, origin.empty() ? "" : " at " + origin);
  };
  switch (warning.kind) {
    case WarningKind::implicit_sync: return waited(call);
    case WarningKind::lazy_loading: return waited("loading a kernel in " + call);
    case WarningKind::blocking_copy: return waited(call + " with pageable memory");
    case WarningKind::legacy_stream:
      return call + " used the legacy default stream beside a blocking stream, so each waits for the other";
    case WarningKind::launch_queue_full: return call + " waited for room in a full launch queue";
    case WarningKind::unrecorded_event:
      return call + " waited for an event that had never been recorded, which waits for nothing";
    case WarningKind::failed_launch: return text("{} failed with {}", call, warning.detail);
    case WarningKind::call_in_callback: return refused("since it was made inside a callback that was queued");
    case WarningKind::spoiled_capture: return refused("and spoiled a capture that another thread began");
    case WarningKind::cuda_after_fork: return refused("since CUDA had started before the process was forked");
    case WarningKind::gpu_error: return "the GPU had " + warning.detail;
    case WarningKind::predicted_deadlock:
      return "this order of the same steps would deadlock: " + causes_in_words(warning.prediction.causes);
    case WarningKind::pending_at_exit: break;
  }
  return text("{} had not finished when the program exited", warning.detail);
}

bool has_passed(const ProcessReport& report, const std::vector<WarningKind>& failing) {
  return report.finding.verdict == Verdict::completes && !has_any(report, failing);
}

std::vector<std::string> what_was_not_seen(const ProcessReport& report) {
  std::vector<std::string> lines;
  if (!report.unread_python.empty())
    lines.push_back(
        text("no Python lines: this is Python {}, and only CPython 3.10 to 3.14 with the GIL is read",
             report.unread_python));
  if (std::ranges::any_of(report.finding.kernels, &NamedKernel::may_have_run_again))
    lines.emplace_back(
        "no proof: nothing tells one launch of a graph from the next, so a long queue of them looks the "
        "same");
  if (!report.has_history) {
    lines.emplace_back(
        "no history: only 'streamjam watch -- COMMAND' sees streams, launches, queued callbacks, GPU errors, "
        "where locks were "
        "taken, and who holds a Python or read lock");
  }
  return lines;
}

bool has_any(const ProcessReport& report, const std::vector<WarningKind>& kinds) {
  return std::ranges::find_first_of(report.warnings, kinds, {}, &Warning::kind) != report.warnings.end();
}

std::string finding_in_words(const ProcessReport& report, const Alike& alike) {
  const Finding& finding = report.finding;
  if (finding.verdict == Verdict::completes || is_only_unwatched(report)) return "";
  if (report.cleared_after) {
    return printable(text("streamjam: the {} in {} cleared after {}", name_of(finding.verdict),
                          subject_of(report, alike), show_time(*report.cleared_after))) +
           "\n";
  }
  std::string words = text("streamjam: {}\n\n", printable(headline(report, alike)));
  if (!finding.cycle.empty()) words += chain_in_words(finding.cycle) + "\n";
  const auto lines = notes(report);
  for (const auto& line : lines) words += text("  {}\n", printable(line));
  if (!lines.empty()) words += "\n";
  words += kernels_in_words(report);
  words += threads_in_words(finding, report.has_passed_deadline || finding.cycle.empty());
  if (finding.pending && !finding.pending->streams.empty())
    words += text("  pending:\n{}",
                  draw(pending_table({.streams = shortened(finding.pending->streams)}, most_per_stream), 4));
  return words;
}

std::string warnings_in_words(const ProcessReport& report) {
  // A GPU error has been told as the verdict.
  auto warnings = report.warnings;
  std::erase_if(warnings, [](const Warning& warning) { return warning.kind == WarningKind::gpu_error; });
  if (warnings.empty()) return "";
  const auto count = warnings.size();
  std::string words =
      printable(text("streamjam: {} warning{} in {}", count, count == 1 ? "" : "s", subject_of(report))) +
      "\n";
  for (const Warning& warning : warnings) {
    const auto& [call, file, line, function, stack] = warning.location;
    const auto times = warning.count == 1 ? "once" : text("{} times", warning.count);
    const auto cost = warning.lost > Duration::zero() ? text("{} lost", show_time(warning.lost)) : times;
    const bool is_predicted = warning.kind == WarningKind::predicted_deadlock;
    words +=
        text("  {}: {}{} [{}]\n", printable(place_in_words(file, line, function)),
             printable(message_of(warning)), is_predicted ? "" : text(" ({})", cost), name_of(warning.kind));
    if (is_predicted) words += order_in_words(warning.prediction, 6);
    words += text("    fix: {}\n", printable(advice_for(warning, report.dialect)));
  }
  return words;
}

std::string completion_in_words(const ProcessReport& report) {
  return report.finding.verdict == Verdict::completes
             ? printable("streamjam: completes: " + subject_of(report)) + "\n"
             : "";
}

std::vector<TestCase> cases_of(const Watched& watched, const std::vector<WarningKind>& failing) {
  std::vector<TestCase> cases;
  cases.reserve(watched.problems.size() + watched.processes.size());
  for (const auto& problem : watched.problems)
    cases.push_back(
        {.name = "attach", .status = TestCase::Status::error, .type = "not-watched", .message = problem});
  for (const ProcessReport& report : watched.processes) {
    if (is_only_unwatched(report)) continue;
    const bool completes = report.finding.verdict == Verdict::completes;
    cases.push_back(
        {.name = report.program,
         .status = has_passed(report, failing) ? TestCase::Status::passed : TestCase::Status::failed,
         .type = std::string(completes ? "warning" : name_of(report.finding.verdict)),
         .message = completes ? "a warning that --fail-on names" : headline(report),
         .report = finding_in_words(report) + warnings_in_words(report)});
  }
  return cases;
}

}  // namespace streamjam
