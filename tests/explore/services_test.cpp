// Scenarios of the size that real services have. States stand in for time.

#include <gmock/gmock.h>

#include "common/text/format.hpp"
#include "host/report/text_report.hpp"
#include "host/validate/generator.hpp"
#include "tests/support/scenarios.hpp"

namespace streamjam::testing {
namespace {

Result check_service(std::string_view name, const std::string& workers, const std::string& rounds) {
  return Runner({.params = {{"n", workers}, {"rounds", rounds}},
                 .explore = {{.time_budget = std::chrono::seconds(120)}}})
      .run(load_scenario(text("{}/bench/search/services/{}.yaml", STREAMJAM_SOURCE_DIR, name)));
}

TEST(Services, AreProvedSafeWithAFewStatesForEachWorker) {
  for (const auto* name : {"batches", "completions", "frames", "heartbeat", "shutdown"}) {
    for (const auto& [workers, rounds] : {std::pair{"64", "300"}, {"16", "1e6"}}) {
      const Result result = check_service(name, workers, rounds);
      EXPECT_EQ(result.outcome.finding.verdict, Verdict::completes) << name;
      EXPECT_LT(result.exploration.value_or(Exploration()).states, 1000U) << name;
    }
  }
}

TEST(Services, ShowAPlantedFaultWithoutTheWorkersThatHaveNoPartInIt) {
  for (const auto* name : {"completions-broken", "frames-broken"}) {
    const Result result = check_service(name, "16", "300");
    EXPECT_TRUE(result.passed()) << text_report(result, false);
    EXPECT_LE(result.outcome.finding.round, 1U);
    EXPECT_LT(result.exploration.value_or(Exploration()).steps.size(), 16U) << text_report(result, false);
    EXPECT_TRUE(result.replay);
  }
}

TEST(Services, ThatAreGeneratedAreDecided) {
  for (std::uint64_t seed = 1; seed <= 15; ++seed) {
    const auto yaml = generate_scenario(seed, Family::services);
    const ExploreOptions options{.aim = ExploreOptions::Aim::verdict,
                                 .time_budget = std::chrono::seconds(120)};
    EXPECT_NE(explore_schedules(plan_of(yaml), options).finding.verdict, Verdict::inconclusive) << yaml;
  }
}

// Each has a callback that takes a mutex which some thread holds across a launch or a sync, and cannot hang.
TEST(Services, AreProvedSafeWhereOnlyAnotherStreamCanBeHeldUp) {
  for (const std::uint64_t seed :
       {5'001'263, 5'001'651, 5'002'238, 5'002'248, 5'002'391, 5'004'011, 5'004'630, 6'000'040, 6'001'445}) {
    const auto yaml = generate_scenario(seed, Family::services);
    const Explored explored = explore_schedules(plan_of(yaml), {.aim = ExploreOptions::Aim::verdict});
    EXPECT_EQ(explored.finding.verdict, Verdict::completes) << yaml;
    EXPECT_LT(explored.exploration.states, 1000U) << yaml;
  }
}

TEST(Services, HangOnlyIfTheCallThatMeetsTheLimitOnCallbacksHoldsTheMutex) {
  const auto verdict_with = [](const std::string& before, const std::string& after) {
    const Plan plan =
        plan_of("threads: {t: {repeat: 100, steps: [" + before + "{lock: m}, {launch: k}, {unlock: m}, " +
                after + "{callback: [{lock: m}, {unlock: m}]}]}}");
    return explore_schedules(plan, {.aim = ExploreOptions::Aim::verdict}).finding.verdict;
  };
  EXPECT_EQ(verdict_with("{launch: first}, ", ""), Verdict::completes);
  EXPECT_EQ(verdict_with("", "{launch: last}, "), Verdict::deadlock);
}

TEST(Services, ShowAFaultInTheFirstRoundThoughNoWholeScheduleCanBeRun) {
  const auto [finding, exploration] =
      explore_schedules(plan_of(R"(
streams: {own: {kind: non-blocking, count: 16}, side: {kind: non-blocking, count: 16}}
threads:
  worker:
    count: 16
    repeat: 1e6
    steps:
      - {alloc: x, memory: stream-ordered, stream: own}
      - {launch: fill, stream: side, writes: x}
      - {free: x, stream: own}
      - sync: own)"),
                        {.aim = ExploreOptions::Aim::verdict, .time_budget = std::chrono::seconds(120)});
  EXPECT_EQ(finding.error_name(), "unordered-lifetime");
  EXPECT_LT(exploration.steps.size(), 1000U);
}

TEST(Services, ThatWereRecordedStepByStepAreFoldedLikeLoops) {
  // The gate makes the two orders of locking safe, which only a search can show.
  std::string threads;
  for (const auto& [name, outer, inner] : {std::tuple{"a", "x", "y"}, {"b", "y", "x"}, {"c", "x", "z"}}) {
    threads += text("  {}:\n    steps:\n", name);
    for (int round = 0; round < 200; ++round) {
      for (const auto* mutex : {"gate", outer, inner}) threads += text("      - lock: {}\n", mutex);
      for (const auto* mutex : {inner, outer, "gate"}) threads += text("      - unlock: {}\n", mutex);
    }
  }
  const auto [finding, exploration] =
      explore_schedules(plan_of("threads:\n" + threads), {.time_budget = std::chrono::seconds(120)});
  EXPECT_EQ(finding.verdict, Verdict::completes);
  EXPECT_LT(exploration.states, 10'000U);
}

TEST(Services, SearchPartsThatShareNothingOneAfterAnother) {
  // The gate makes the two orders of locking safe, which only a search can show. No two pairs are alike.
  std::string threads;
  for (int pair = 1; pair <= 12; ++pair) {
    threads += text(
        "  a{0}: {{steps: [{{repeat: {0}, steps: [{{sleep: 1us}}]}}, {{lock: g{0}}}, {{lock: x{0}}}, {{lock: "
        "y{0}}}, {{unlock: y{0}}}, "
        "{{unlock: x{0}}}, {{unlock: g{0}}}]}}\n"
        "  b{0}: {{steps: [{{lock: g{0}}}, {{lock: y{0}}}, {{lock: x{0}}}, {{unlock: x{0}}}, {{unlock: "
        "y{0}}}, {{unlock: g{0}}}]}}\n",
        pair);
  }
  const auto [finding, exploration] =
      explore_schedules(plan_of("threads:\n" + threads), {.time_budget = std::chrono::seconds(120)});
  EXPECT_EQ(finding.verdict, Verdict::completes);
  EXPECT_LT(exploration.states, 500U);
}

}  // namespace
}  // namespace streamjam::testing
