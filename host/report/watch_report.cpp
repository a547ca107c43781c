#include "host/report/watch_report.hpp"

#include <algorithm>

#include "common/text/format.hpp"
#include "common/text/units.hpp"
#include "host/report/finding_report.hpp"
#include "host/report/json.hpp"
#include "host/report/thread_report.hpp"

namespace streamjam {
namespace {

using json::Json;

std::string subject_of(const ProcessReport& report, const std::string& more = "") {
  return text("{} (process {}{}{})", report.script.empty() ? report.program : report.script, report.process,
              report.gpu.empty() ? "" : ", " + report.gpu, more);
}

std::string headline(const ProcessReport& report) {
  const Finding& finding = report.finding;
  const auto causes = causes_in_words(finding.causes);
  if (finding.verdict == Verdict::deadlock)
    return text("deadlock: {}, in {}", causes,
                subject_of(report, ", found in " + show_time(report.to_verdict)));
  if (finding.failure)
    return text("error: {}: {} {}{}", finding.failure->name, subject_of(report), finding.failure->message,
                causes.empty() ? "" : "; likely " + causes);
  return text("{}: {}{}, in {}", name_of(finding.verdict), finding.reason,
              causes.empty() ? "" : "; likely " + causes, subject_of(report));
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
  if (const auto inferred = inferred_waits(finding.cycle, report.profile); !inferred.empty())
    lines.push_back(inferred);
  const auto is_unseen = [](const Edge& edge) {
    return edge.waits_for == "something unseen" && !edge.waiter.starts_with("thread ") &&
           !edge.waiter.starts_with("callback ");
  };
  if (finding.verdict == Verdict::stall && std::ranges::any_of(finding.cycle, is_unseen)) {
    lines.emplace_back(
        "no proof: CUDA shows only which streams are busy, and not what a kernel waits for; one that is slow "
        "looks the same");
  }
  for (Index index = 0; index < finding.fixes.size(); ++index)
    lines.push_back(text("{}: {}", index == 0 ? "fix" : " or", finding.fixes[index].advice));
  if (!report.unread_python.empty())
    lines.push_back(
        text("no Python lines: this is Python {}, and only CPython 3.10 to 3.14 with the GIL is read",
             report.unread_python));
  for (const auto& [name, value] : report.environment) lines.push_back(text("with {}={}", name, value));
  return lines;
}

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
    case WarningKind::pending_at_exit: break;
  }
  return text("{} had not finished when the program exited", warning.detail);
}

/// Its problem has been told already, and there is nothing to add.
bool is_only_unwatched(const ProcessReport& report) {
  return report.finding.reason == not_watched;
}

bool has_passed(const ProcessReport& report, const std::vector<WarningKind>& failing) {
  return report.finding.verdict == Verdict::completes && !has_any(report, failing);
}

Json json_of(const Warning& warning, Dialect dialect) {
  return {{"warning", name_of(warning.kind)},
          {"message", message_of(warning)},
          {"fix", advice_for(warning.kind, dialect)},
          {"call", warning.location.call},
          {"file", warning.location.file},
          {"line", warning.location.line},
          {"function", warning.location.function},
          {"count", warning.count},
          {"seconds_lost", seconds_of(warning.lost)},
          {"stack", json::of_stack(warning.location.stack)}};
}

Json json_of(const ProcessReport& report, const std::vector<WarningKind>& failing) {
  const Finding& finding = report.finding;
  Json json{{"scenario", report.program},
            {"process", report.process},
            {"watched", report.problem.empty()},
            {"engine", "cuda"},
            {"gpu", report.gpu.empty() ? Json() : Json(report.gpu)},
            {"profile", report.profile},
            {"env", report.environment},
            {"seed", nullptr},
            {"verdict", name_of(finding.verdict)},
            {"expected", name_of(Verdict::completes)},
            {"passed", has_passed(report, failing)}};
  json.update(json::of_diagnosis(finding));
  if (is_hang(finding.verdict)) {
    json["seconds_to_verdict"] = seconds_of(report.to_verdict);
    json["cleared_after_seconds"] = report.cleared_after ? Json(seconds_of(*report.cleared_after)) : Json();
  }
  if (finding.failure)
    json["error"] = {{"name", finding.failure->name}, {"message", finding.failure->message}};
  json["warnings"] = json::array_of(report.warnings,
                                    [&](const Warning& warning) { return json_of(warning, report.dialect); });
  json["earlier"] = json::array_of(finding.earlier, [](const Clue& clue) -> Json {
    return {{"what", clue.what}, {"file", clue.file}, {"line", clue.line}, {"function", clue.function}};
  });
  json["suppressed"] = report.suppressed;
  return json;
}

}  // namespace

bool has_any(const ProcessReport& report, const std::vector<WarningKind>& kinds) {
  return std::ranges::find_first_of(report.warnings, kinds, {}, &Warning::kind) != report.warnings.end();
}

std::string finding_in_words(const ProcessReport& report) {
  const Finding& finding = report.finding;
  if (finding.verdict == Verdict::completes || is_only_unwatched(report)) return "";
  if (report.cleared_after) {
    return printable(text("streamjam: the {} in {} cleared after {}", name_of(finding.verdict),
                          subject_of(report), show_time(*report.cleared_after))) +
           "\n";
  }
  std::string words = text("streamjam: {}\n\n", printable(headline(report)));
  if (!finding.cycle.empty()) words += chain_in_words(finding.cycle) + "\n";
  const auto lines = notes(report);
  for (const auto& line : lines) words += text("  {}\n", printable(line));
  if (!lines.empty()) words += "\n";
  words += threads_in_words(finding, report.has_passed_deadline || finding.cycle.empty());
  if (finding.pending && !finding.pending->streams.empty())
    words += text("  pending:\n{}", draw(pending_table({.streams = finding.pending->streams}), 4));
  return words;
}

std::string warnings_in_words(const ProcessReport& report) {
  if (report.warnings.empty()) return "";
  const auto count = report.warnings.size();
  std::string words =
      printable(text("streamjam: {} warning{} in {}", count, count == 1 ? "" : "s", subject_of(report))) +
      "\n";
  for (const Warning& warning : report.warnings) {
    const auto& [call, file, line, function, stack] = warning.location;
    const auto times = warning.count == 1 ? "once" : text("{} times", warning.count);
    const auto cost = warning.lost > Duration::zero() ? text("{} lost", show_time(warning.lost)) : times;
    words += text("  {}: {} ({}) [{}]\n    fix: {}\n", printable(place_in_words(file, line, function)),
                  printable(message_of(warning)), cost, name_of(warning.kind),
                  advice_for(warning.kind, report.dialect));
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

std::string json_report(const Watched& watched, const std::vector<WarningKind>& failing) {
  const auto of_process = [&](const ProcessReport& report) { return json_of(report, failing); };
  return json::document({{"results", json::array_of(watched.processes, of_process)},
                         {"problems", watched.problems},
                         {"killed", watched.was_killed},
                         {"followed", watched.followed}});
}

}  // namespace streamjam
