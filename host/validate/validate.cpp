#include "host/validate/validate.hpp"

#include "host/harness/watchdog/failures.hpp"

namespace streamjam {
namespace {

using namespace std::chrono_literals;

constexpr Duration time_to_shrink = 30s;

/// The verdict to compare. A stall counts as a deadlock, because the search proves hangs that a run may only
/// suspect.
Verdict outcome_of(const Result& result) {
  const Verdict verdict = result.outcome.finding.verdict;
  return is_hang(verdict) ? Verdict::deadlock : verdict;
}

bool has_same_outcome(const Result& one, const Result& other) {
  return outcome_of(one) == outcome_of(other) &&
         one.outcome.finding.error_name() == other.outcome.finding.error_name();
}

Agreement agreement_of(const Comparison& comparison) {
  const Exploration exploration = comparison.checked.exploration.value_or(Exploration());
  // A run goes on past this error, unless the GPU faults on the memory. There is nothing to replay.
  if (comparison.checked.outcome.finding.error_name() == unordered_lifetime &&
      (outcome_of(comparison.ran) == Verdict::completes ||
       exploration.outcomes.contains(outcome_of(comparison.ran))))
    return Agreement::agrees;
  if (!exploration.outcomes.contains(outcome_of(comparison.ran)))
    return exploration.covered_all ? Agreement::unpredicted : Agreement::undecided;
  if (!comparison.replayed)
    return exploration.failing == Extent::none ? Agreement::agrees : Agreement::undecided;
  const bool has_hung_first = outcome_of(*comparison.replayed) == Verdict::deadlock &&
                              exploration.outcomes.contains(Verdict::deadlock);
  if (has_hung_first || has_same_outcome(*comparison.replayed, comparison.checked)) return Agreement::agrees;
  return exploration.rests_on_driver ? Agreement::drivers_choice : Agreement::not_replayed;
}

RunOptions for_checking(RunOptions options) {
  options.explore = {
      .aim = ExploreOptions::Aim::every_outcome, .time_budget = 5s, .memory_budget = 512U << 20U};
  options.shrinks = false;
  return options;
}

RunOptions for_running(RunOptions options) {
  options.pool.jitter = 300us;
  options.watchdog.timeout = options.watchdog.timeout.value_or(2s);
  options.shrinks = false;
  return options;
}

}  // namespace

Tally::Tally(const std::vector<Comparison>& comparisons) : all(comparisons.size()) {
  for (const auto& [scenario, agreement, checked, ran, replayed, shrunk] : comparisons) {
    ++by_agreement.at(static_cast<Index>(agreement));
    ++by_verdict.at(static_cast<Index>(ran.outcome.finding.verdict));
    if (outcome_of(ran) == Verdict::deadlock && outcome_of(checked) == Verdict::completes) ++missed_hangs;
    if (!replayed) continue;
    ++replays;
    if (!has_same_outcome(*replayed, checked)) continue;
    ++replays_reproduced;
    if (replayed->outcome.finding.causes == checked.outcome.finding.causes) ++replays_with_same_causes;
  }
}

Validator::Validator(const RunOptions& options, const Launcher& launcher)
    : shrinks_(options.shrinks),
      launcher_(launcher),
      checker_(for_checking(options), launcher),
      runner_(for_running(options), launcher) {}

Comparison Validator::compare(const Scenario& scenario) {
  Comparison comparison = compare_once(scenario);
  if (!shrinks_ || !comparison.disagrees()) return comparison;
  comparison.shrunk = shrink(
      scenario,
      [&](const Scenario& smaller) { return compare_once(smaller).agreement == comparison.agreement; },
      [&, give_up = Clock::now() + time_to_shrink] {
        return Clock::now() < give_up && !launcher_.is_interrupted();
      });
  return comparison;
}

Comparison Validator::compare_once(const Scenario& scenario) {
  Comparison comparison{
      .scenario = scenario, .checked = checker_.run(scenario), .ran = runner_.run(scenario)};
  if (comparison.checked.replay) comparison.replayed = runner_.run(scenario, &*comparison.checked.replay);
  comparison.agreement = agreement_of(comparison);
  return comparison;
}

}  // namespace streamjam
