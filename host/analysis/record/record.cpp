#include "host/analysis/record/record.hpp"

#include <algorithm>

#include "common/base/limits.hpp"
#include "common/text/format.hpp"
#include "common/text/units.hpp"
#include "host/analysis/record/print_steps.hpp"
#include "host/analysis/record/script_reader.hpp"
#include "host/analysis/record/simplify.hpp"

namespace streamjam::watched {
namespace {

/// The context that a thread is stuck in, or else the one that was used last.
Id domain_to_record(const History& history, const Observation& observation, bool has_hung) {
  for (const auto& thread : observation.threads) {
    if (const Entry* call = thread.open_call(observation.now); call != nullptr && has_hung)
      return call->domain;
  }
  Id domain = observation.active_domains().front();
  for (const Event& event : history.events) {
    if (event.call.stream != no_id) domain = event.call.domain;
  }
  return domain;
}

/// The times of the threads' steps, the latest first.
std::vector<Stamp> times_in(const Script& script) {
  std::vector<Stamp> times;
  for (const Script::Actor& actor : script.actors) {
    for (const Script::Step& step : actor.steps) {
      if (step.time >= script.start) times.push_back(step.time);
    }
  }
  std::ranges::sort(times, std::greater());
  return times;
}

/// Moves the script's start on until its steps are few enough, or only the scene at its end is left.
WrittenSteps write_the_end(Script& script, const Observation& observation, const Finding& finding,
                           const NameLookup& lookup) {
  // A hang needs only its last moments. In a run that passed, the risk may be anywhere.
  const Index most_steps = is_hang(finding.verdict) ? 200 : 20'000;
  const Index most_lines = is_hang(finding.verdict) ? 120 : 400;
  ProgramNames names(observation, lookup);
  const auto times = times_in(script);
  for (Index count = std::min(times.size(), most_steps);; count = count * 3 / 4) {
    if (count < times.size()) {
      cut_before(script, count == 0 ? observation.now : times[count - 1]);
      simplify(script);
    }
    if (count == 0) {
      keep_threads(script, limits::threads);
      simplify(script);
    }
    WrittenSteps steps = write_steps(script, observation, finding, names);
    Index lines = 0;
    for (const WrittenThread& thread : steps.threads) lines += 2 + count_lines(thread.lines);
    if (lines <= most_lines || count == 0) return steps;
  }
}

/// The causes that `check` would give to the hang.
std::vector<std::string_view> causes_in_a_scenario(const Finding& finding) {
  std::vector<std::string_view> causes;
  for (const Cause cause : finding.causes) {
    if (cause != Cause::gil && cause != Cause::fork && cause != Cause::exit) causes.push_back(name_of(cause));
  }
  // A stall with no cause is a kernel that does not end.
  if (causes.empty() && finding.verdict == Verdict::stall) causes.push_back(name_of(Cause::missing_signal));
  return causes;
}

std::string expectation_of(const Finding& finding) {
  if (!is_hang(finding.verdict)) return "";
  const auto causes = causes_in_a_scenario(finding);
  return text(
      "expect:  # the {} that was seen; once you have put a fix in, expect 'completes'\n  verdict: "
      "deadlock\n{}",
      name_of(finding.verdict), causes.empty() ? "" : text("  cause: [{}]\n", join(causes, ", ")));
}

std::string introduction(const Script& script, const Observation& observation, const ProcessReport& report) {
  const auto part = script.start == 0
                        ? "The steps"
                        : text("The last {}", show_time(Duration(observation.now - script.start)));
  std::string words = text(
      "# {} of {}, recorded by 'streamjam watch'.\n"
      "# It cannot see what a kernel waits for. Say so where a comment asks, with 'waits: FLAG' and 'sets: "
      "FLAG'.\n"
      "# Nor can it see an order that only an atomic variable, a sleep or a future that was ready gave to "
      "two threads.\n",
      part, printable(report.script.empty() ? report.program : report.script));
  if (!observation.has_waits)
    words += "# The waits on the host were not followed, so it has no locks or signals.\n";
  if (std::ranges::any_of(observation.streams, [&](const auto& stream) {
        return stream.facts.domain != observation.streams.front().facts.domain;
      }))
    words += "# The program used several CUDA contexts, and this has the calls in only one of them.\n";
  return words;
}

}  // namespace

std::string record_scenario(const History& history, const Observation& observation,
                            const ProcessReport& report, const NameLookup& lookup) {
  const Finding& finding = report.finding;
  const bool has_hung = is_hang(finding.verdict);
  Script script =
      ScriptReader(observation, finding, domain_to_record(history, observation, has_hung)).read(history);
  // Once the ring has lost an event, the history has holes, and only the present state can be trusted.
  if (history.lost > 0) {
    cut_before(script, observation.now);
  } else if (history.dropped > 0 && !history.events.empty()) {
    cut_before(script, std::min(history.events.front().ended, observation.now));
  }
  simplify(script);
  const WrittenSteps steps = write_the_end(script, observation, finding, lookup);
  if (steps.threads.empty()) return "";
  std::string document = introduction(script, observation, report) + "version: 1\n";
  if (!report.environment.empty()) document += "env:\n";
  for (const auto& [name, value] : report.environment) document += text("  {}: {}\n", name, value);
  return document + print_steps(steps) + expectation_of(finding);
}

}  // namespace streamjam::watched
