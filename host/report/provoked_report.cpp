#include "host/report/provoked_report.hpp"

#include <sstream>

#include "common/text/format.hpp"
#include "common/text/units.hpp"
#include "host/process/child_process.hpp"
#include "host/report/job_report.hpp"
#include "host/report/model_report.hpp"
#include "host/report/watch_report.hpp"

namespace streamjam {
namespace {

using steer::Provoked;
using steer::Reason;

std::string counted(std::uint64_t count, std::string_view one, std::string_view many) {
  return text("{} {}", count, count == 1 ? one : many);
}

std::string_view reason_in_words(Reason reason) {
  switch (reason) {
    case Reason::none: return "with no hold";
    case Reason::predicted_cycle: return "aimed at a predicted cycle";
    case Reason::near_miss: return "aimed at a near miss";
    case Reason::second_attempt: return "aimed anew with longer holds";
    case Reason::other_site: return "with holds at other sites";
    case Reason::library_site: return "with holds inside libraries";
    case Reason::at_random: return "with random holds";
    case Reason::replay: break;
  }
  return "with the same holds";
}

std::string replayed_in_words(const Provoked::Replayed& replayed) {
  const auto& [hold, outcome, gone, moved] = replayed;
  if (!gone.empty())
    return text("its site is gone, or was not reached: no run made the call {}", in_words(gone.front()));
  if (outcome.times == 0) return "it never held, since no thread came there that often";
  if (hold.until && outcome.meetings == 0) return "it held, but the other thread did not come meanwhile";
  return hold.until ? "it held, and the other thread came" : "it held";
}

void add_replay(const std::vector<Provoked::Replayed>& holds, std::vector<std::string>& lines) {
  for (const Provoked::Replayed& replayed : holds) {
    lines.push_back(in_words(replayed.hold));
    for (const auto& [was, now] : replayed.moved)
      lines.push_back(text("  moved: {} is now {}", in_words(was), in_words(now)));
    lines.push_back("  " + replayed_in_words(replayed));
  }
}

std::string_view why_replay_may_have_missed(const Provoked& result) {
  const auto needs_cuda = [](const Provoked::Replayed& replayed) {
    return std::ranges::any_of(replayed.gone, &steer::Place::is_in_driver);
  };
  if (!result.has_used_cuda && result.replayed && std::ranges::any_of(*result.replayed, needs_cuda))
    return "it never started CUDA; if there is no GPU here, give --engine model";
  return "a fix may have ruled that order out; run without --replay to look for others";
}

void add_culprits(const Provoked& result, std::vector<std::string>& lines) {
  const steer::Culprits& culprits = result.culprits;
  const std::string_view did = is_hang(result.verdict) ? "hung" : "failed";
  if (culprits.holds.empty()) {
    lines.push_back(text("it {} in try {}, with no hold", did, result.tries));
    return;
  }
  lines.push_back(text(
      "it {} in try {}, and {}:", did, result.tries,
      culprits.holds.size() == 1 ? "one hold causes it" : text("{} holds cause it", culprits.holds.size())));
  for (const steer::Hold& hold : culprits.holds) lines.push_back("  " + in_words(hold));
  if (culprits.reruns > 0)
    lines.push_back(text("with only that, it {} again in {} of {}", did, culprits.repeats,
                         counted(culprits.reruns, "more run", "more runs")));
}

void add_coverage(const Provoked& result, std::vector<std::string>& lines) {
  constexpr std::size_t most_files = 8;
  std::vector<std::string> kinds;
  kinds.reserve(result.tries_by_reason.size());
  for (const auto& [reason, count] : result.tries_by_reason)
    kinds.push_back(text("{} {}", count, reason_in_words(reason)));
  if (!kinds.empty()) lines.push_back("tries: " + join(kinds, ", "));
  std::map<std::string, std::set<int>> held;
  Index count = 0;
  for (const auto& [place, tries] : result.coverage) {
    count += tries > 0 ? 1 : 0;
    if (tries > 0 && !place.frames.empty()) held[place.frames.front().file].insert(place.frames.front().line);
  }
  lines.push_back(text("held at {} of the {} that it reached; other orders were not tried", count,
                       counted(result.coverage.size(), "site", "sites")));
  for (auto file = held.begin();
       file != held.end() && std::distance(held.begin(), file) < std::ptrdiff_t{most_files}; ++file) {
    std::vector<std::string> numbers;
    for (const int line : file->second) {
      if (line > 0) numbers.push_back(std::to_string(line));
    }
    lines.push_back(
        text("  {}{}", file->first, numbers.empty() ? ", which has no lines" : ": " + join(numbers, " ")));
  }
  if (held.size() > most_files)
    lines.push_back(text("  and {} more files, which --format json lists", held.size() - most_files));
  if (std::ranges::any_of(result.culprits.witness.watched.processes, &ProcessReport::hides_python_locks))
    lines.emplace_back(
        "this Python does not show when a threading.Lock is taken, so no hold was aimed at those locks; "
        "Python 3.12 does");
  if (result.tries == 0) {
    lines.emplace_back("its first try had not ended; give --deadline TIME for a report of where it is");
  } else if (!result.has_used_cuda) {
    lines.emplace_back("it never started CUDA, so only its waits on the host were tried");
  }
}

std::string indented(const std::string& output) {
  std::string lines;
  std::istringstream stream(output);
  for (std::string line; std::getline(stream, line);) lines += text("    {}\n", printable(line));
  return lines;
}

std::string summary_of_replay(const Provoked& result) {
  if (result.verdict == Verdict::inconclusive)
    return text("the replay's order was not reached in {} of {}", counted(result.tries, "try", "tries"),
                result.program);
  return text("the replay's order was reached {}, and {} no longer hangs in it",
              result.reached == 1 ? "once" : text("{} times", result.reached), result.program);
}

}  // namespace

std::string progress_in_words(std::uint64_t number, std::uint64_t tries, const steer::Aim& aim) {
  if (aim.reason == Reason::replay)
    return text("run {}, again with {}", number, counted(aim.holds.size(), "hold", "holds"));
  return text("try {} of {}, {}", number, tries, reason_in_words(aim.reason));
}

std::string summary_of(const Provoked& result) {
  const steer::Try& last = result.culprits.witness;
  const auto tries = counted(result.tries, "try", "tries");
  if (is_hang(result.verdict)) return text("{} hung in try {}", result.program, result.tries);
  if (result.verdict == Verdict::error) {
    const int status = last.watched.status.value_or(0);
    return text("{} {}, {}", result.program, status != 0 ? end_in_words(status) : "had an error",
                result.culprits.holds.empty() ? "with no hold" : "under holds");
  }
  if (result.interruption != 0) return text("interrupted after {} of {}", tries, result.program);
  if (std::ranges::any_of(last.watched.processes, has_left_the_model))
    return text("{} cannot be tried on the model", result.program);
  if (last.verdict == Verdict::inconclusive) return text("{} could not be followed in full", result.program);
  const bool has_holds = result.replayed && !result.replayed->empty();
  return has_holds ? summary_of_replay(result) : text("{} did not hang in {}", result.program, tries);
}

std::vector<std::string> account_of(const Provoked& result) {
  std::vector<std::string> lines = result.culprits.witness.watched.problems;
  const bool has_gone_wrong = result.culprits.witness.has_gone_wrong();
  const bool has_replayed = result.tries_by_reason.contains(Reason::replay);
  if (result.replayed && has_replayed) {
    if (has_gone_wrong) lines.push_back(text("replayed in try {}:", result.tries));
    add_replay(*result.replayed, lines);
    if (result.verdict == Verdict::inconclusive) lines.emplace_back(why_replay_may_have_missed(result));
  } else if (has_gone_wrong) {
    add_culprits(result, lines);
  } else {
    add_coverage(result, lines);
  }
  if (has_gone_wrong && result.culprits.witness.gpu_seed != 0)
    lines.emplace_back("in that try the model also chose other times for the GPU's work");
  // The report of a process that went wrong has these already.
  for (const ProcessReport& report : result.culprits.witness.watched.processes) {
    if (report.finding.verdict != Verdict::completes) continue;
    for (std::string& line : notes_of_model(report)) {
      if (std::ranges::count(lines, line) == 0) lines.push_back(std::move(line));
    }
  }
  return lines;
}

FixTrial trial_of(const steer::TriedFix& fix) {
  using enum FixTrial::Status;
  const steer::Reproduction& result = fix.result;
  if (is_hang(result.verdict())) return {fix.advice, failed, text("still a {}", name_of(result.verdict()))};
  if (result.verdict() == Verdict::error) return {fix.advice, failed, "the program then fails"};
  if (result.verdict() == Verdict::inconclusive)
    return {fix.advice, not_decided, "the order was not reached"};
  return {fix.advice, worked,
          text("completes in {} with that order", counted(result.reached, "run", "runs"))};
}

std::string text_report(const Provoked& result, const ProvokedCommands& commands) {
  const steer::Try& witness = result.culprits.witness;
  std::string words;
  if (!is_hang(result.verdict))
    words = text("streamjam: {}: {}\n\n", name_of(result.verdict), printable(summary_of(result)));
  if (witness.verdict != Verdict::completes) words += job_in_words(witness.watched.processes);
  if (!words.ends_with("\n\n")) words += "\n";
  auto lines = account_of(result);
  for (const steer::TriedFix& fix : result.fixes) {
    const FixTrial trial = trial_of(fix);
    std::string status(name_of(trial.status));
    std::ranges::replace(status, '-', ' ');
    lines.push_back(text("tried: {} [{}: {}]", trial.advice, status, trial.detail));
  }
  if (result.interruption != 0 && witness.has_gone_wrong())
    lines.emplace_back("interrupted, so fewer holds may do");
  if (!commands.replay.empty()) lines.push_back("replay: " + commands.replay);
  if (commands.replay.empty() && witness.has_gone_wrong()) lines.push_back("again: " + commands.again);
  if (result.expected != Verdict::completes)
    lines.push_back(text("{}: expected {}", result.passed() ? "pass" : "FAIL", name_of(result.expected)));
  for (const auto& line : lines) words += text("  {}\n", printable(line));
  if (result.verdict == Verdict::error && !witness.output.empty())
    words += "\n  its last output:\n" + indented(witness.output);
  if (is_hang(result.verdict)) return words;
  for (const ProcessReport& report : result.warned) words += "\n" + warnings_in_words(report);
  return words;
}

TestCase case_of(const Provoked& result, const ProvokedCommands& commands) {
  const bool is_finding =
      is_hang(result.verdict) || !result.culprits.holds.empty() || result.verdict == Verdict::completes;
  const auto failure = is_finding ? TestCase::Status::failed : TestCase::Status::error;
  return {.name = result.program,
          .status = result.passed() ? TestCase::Status::passed : failure,
          .type = std::string(name_of(result.verdict)),
          .message = summary_of(result),
          .report = text_report(result, commands),
          .elapsed = result.elapsed};
}

}  // namespace streamjam
