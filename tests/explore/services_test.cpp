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

/// `threads` may use 64 streams `own`, the stream `load` and the buffer `batch`.
Explored check_pool(const std::string& threads) {
  return explore_schedules(
      plan_of(
          "streams: {own: {kind: non-blocking, count: 64}, load: non-blocking}\nbuffers: {batch: device}\n"
          "threads:\n" +
          threads),
      {.aim = ExploreOptions::Aim::verdict, .time_budget = std::chrono::seconds(120)});
}

TEST(Services, ThatForkAndJoinAroundOneBufferAreDecided) {
  const auto check_with_joined = [](int workers) {
    return check_pool(text(R"(
  main: {{repeat: 300, steps: [{{launch: fill, stream: load, writes: batch}}, sync: load, set: go, {{await: done, count: {}}}]}}
  worker: {{count: 64, repeat: 300, steps: [await: go, {{launch: infer, stream: own, reads: batch}}, sync: own, set: done]}})",
                           workers));
  };
  const Explored all = check_with_joined(64);
  EXPECT_EQ(all.finding.verdict, Verdict::completes);
  EXPECT_LT(all.exploration.states, 1000U);
  EXPECT_THAT(check_with_joined(63).finding.causes, ::testing::ElementsAre(Cause::unordered_access));
}

TEST(Services, ThatCaptureGraphsAreDecided) {
  const std::string workers = R"(
  worker: {count: 64, repeat: 300, steps: [{graph: [launch: net], stream: own, capture: thread-local}, sync: own]})";
  const Explored alone = check_pool(workers);
  EXPECT_EQ(alone.finding.verdict, Verdict::completes);
  EXPECT_LT(alone.exploration.states, 1000U);
  EXPECT_THAT(check_pool(workers + "\n  janitor: {steps: [sync: device]}").finding.causes,
              ::testing::ElementsAre(Cause::capture_conflict));
}

/// The report of a pool of 16 whose callbacks take the mutex `stats`, beside one other thread.
std::string report_of_pool_beside(std::string_view other) {
  const Scenario scenario = scenario_of(text(R"(
streams: {{own: {{kind: non-blocking, count: 16}}}}
threads:
  worker:
    count: 16
    repeat: 300
    steps: [lock: queue, lock: stats, unlock: stats, unlock: queue, {{launch: infer, stream: own, times: 4}},
            {{callback: [lock: stats, set: done, unlock: stats], stream: own}}, sync: own, set: round$i]
  other: {})",
                                             other));
  return text_report(Runner({.explore = {{.time_budget = std::chrono::seconds(120)}}}).run(scenario), false);
}

TEST(Services, ShowTheFirstRoundThatCanHang) {
  EXPECT_THAT(
      report_of_pool_beside("{repeat: 300, steps: [{await: done, count: 16}, lock: stats, lock: queue, "
                            "unlock: queue, unlock: stats]}"),
      ::testing::HasSubstr("lock-order, in round 1 "));
}

TEST(Services, ShowOnlyTheStepsOfTheCycleInALongSchedule) {
  EXPECT_THAT(
      report_of_pool_beside(
          "{steps: [{await: round0, count: 5}, lock: stats, lock: queue, unlock: queue, unlock: stats]}"),
      ::testing::AllOf(::testing::ContainsRegex("thread other +test.yaml:[0-9]+ +lock stats"),
                       ::testing::Not(::testing::HasSubstr("kernel infer"))));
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
