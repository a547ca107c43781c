#include "host/run/check.hpp"

#include <algorithm>

#include "host/harness/watchdog/failures.hpp"
#include "host/run/smaller_versions.hpp"

namespace streamjam {
namespace {

bool goes_wrong(const Finding& finding) {
  return finding.verdict == Verdict::deadlock || finding.verdict == Verdict::error;
}

void write_expectation(Node& expect, const Finding& finding) {
  expect.set("verdict", name_of(finding.verdict));
  if (finding.causes.size() == 1) {
    expect.set("cause", name_of(finding.causes.front()));
  } else if (!finding.causes.empty()) {
    Node& causes = expect.child("cause");
    causes.kind = Node::Kind::list;
    for (const Cause cause : finding.causes) causes.children.push_back(Node::of(name_of(cause)));
  } else if (finding.failure) {
    expect.set("error", finding.failure->name);
  }
}

}  // namespace

void check(const Scenario& scenario, const Plan& plan, const ExploreOptions& options, Result& result) {
  const auto began = Clock::now();
  auto [finding, exploration] = explore_schedules(plan, options);
  result.seed = options.seed;
  result.outcome.elapsed = Clock::now() - began;
  std::vector<Cue> cues(exploration.steps.size());
  std::ranges::transform(exploration.steps, cues.begin(), &Exploration::Step::cue);
  if (goes_wrong(finding) && exploration.steps_left_out == 0 && finding.error_name() != unordered_lifetime &&
      std::ranges::count(finding.causes, Cause::no_progress_guarantee) == 0)
    result.replay.emplace(scenario, plan, exploration.replay, finding.verdict);
  if (plan.spans_kept > 0 && !cues.empty()) {
    result.outcome.timeline = timeline_of_schedule(plan, cues);
    result.outcome.timeline->is_partial = exploration.steps_left_out > 0;
  }
  result.outcome.finding = std::move(finding);
  result.exploration = std::move(exploration);
}

void advise_if_undecided(const Job& job, ExploreOptions options, Result& result) {
  constexpr int share_of_budget = 10;
  if (!result.exploration || result.outcome.finding.verdict != Verdict::inconclusive ||
      result.outcome.interrupted)
    return;
  Exploration& exploration = *result.exploration;
  options.time_budget /= share_of_budget;
  auto [covered, next_step] = check_smaller_versions(job, std::move(options));
  exploration.smaller_versions = std::move(covered);
  exploration.next_step =
      next_step.empty() ? "raise --budget, or check fewer threads or rounds" : std::move(next_step);
}

std::optional<Shrunk> shrink_finding(const Job& job, const Finding& finding, ExploreOptions options) {
  if (!goes_wrong(finding)) return std::nullopt;
  const auto give_up = Clock::now() + options.time_budget;
  // An edit that removes the hang can leave a very large space to search.
  constexpr int tries_that_may_run_out = 40;
  options.time_budget /= tries_that_may_run_out;
  options.aim = ExploreOptions::Aim::verdict;
  bool has_run_out = false;
  const auto still_shows = [&](const Scenario& smaller) {
    const Finding found = explore_schedules(plan_of({smaller, job.profile}), options).finding;
    has_run_out |= found.verdict == Verdict::inconclusive;
    // Dropping an unlock makes a thread wait for itself, which has the same cause and is another bug.
    const bool has_lost_its_rival = found.cycle.size() == 1 && finding.cycle.size() > 1;
    if (found.verdict != finding.verdict || found.causes != finding.causes || has_lost_its_rival ||
        found.error_name() != finding.error_name())
      return false;
    has_run_out = false;
    return true;
  };
  Shrunk shrunk =
      shrink(job.scenario, still_shows, [&] { return Clock::now() < give_up && options.keep_going({}); });
  shrunk.is_smallest = shrunk.is_smallest && !has_run_out;
  name_profile(shrunk.scenario.root, job.profile);
  write_expectation(shrunk.scenario.root.child("expect"), finding);
  return shrunk;
}

}  // namespace streamjam
