// Folding and symmetry, on scenarios that no plain search could cover. States stand in for time.

#include <gmock/gmock.h>

#include "common/text/format.hpp"
#include "tests/support/scenarios.hpp"

namespace streamjam::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

Explored search(const std::string& threads) {
  return explore_schedules(plan_of("streams: {a: non-blocking, b: non-blocking, side: blocking, lane: {kind: "
                                   "non-blocking, count: 24}}\nthreads:\n" +
                                   threads),
                           {.time_budget = std::chrono::seconds(120)});
}

void expect_proof(const std::string& threads, std::uint64_t most_states) {
  const auto [finding, exploration] = search(threads);
  EXPECT_EQ(finding.verdict, Verdict::completes) << threads;
  EXPECT_LE(exploration.states, most_states) << threads;
}

TEST(Folding, CoversABillionRoundsThatAreAlike) {
  expect_proof(R"(
  p: {repeat: 1e9, steps: [{launch: k, sets: f}]}
  c: {repeat: 1e9, steps: [{launch: k, stream: b, waits: f}, {sync: b}]})",
               100);
  expect_proof(R"(
  p: {repeat: 1e9, steps: [{launch: k, stream: a, sets: f}]}
  c: {repeat: 5e8, steps: [{await: f, count: 2}]})",
               100);
  expect_proof(R"(
  p: {count: 4, default_stream: per-thread, repeat: 1e8, steps: [{launch: k, sets: f}, {sync: default}]}
  c: {steps: [{await: f, count: 4e8}]})",
               100);
  expect_proof(
      "  w: {count: 8, default_stream: per-thread, repeat: 1e9, steps: [{lock: m}, {set: f$i}, {await: f$i}, "
      "{launch: k}, {sync: "
      "default}, {unlock: m}]}",
      2000);
}

TEST(Folding, CoversAProducerAndAConsumerThatShareAMutex) {
  expect_proof(R"(
  p: {repeat: 1e9, steps: [{lock: m}, {launch: k, stream: a}, {set: f}, {unlock: m}]}
  c: {repeat: 1e9, steps: [{await: f}, {lock: m}, {sync: a}, {unlock: m}]})",
               100);
  expect_proof(R"(
  p: {repeat: 1e9, steps: [{launch: k, stream: a}, {callback: [{lock: m}, {set: f}, {unlock: m}], stream: a}]}
  c: {repeat: 1e9, steps: [{await: f}, {lock: m}, {unlock: m}]})",
               100);
}

TEST(Folding, FillsAQueueAtTheTrueCount) {
  const auto behind_held_kernel = [](std::string_view launches) {
    return text(
        "  t: {{repeat: 1e3, steps: [{{launch: held, stream: a, waits: f}}, {{repeat: {}, steps: [{{launch: "
        "k, stream: a}}]}}, {{set: f}}, {{sync: a}}]}}",
        launches);
  };
  expect_proof(behind_held_kernel("1021"), 100);
  EXPECT_THAT(search(behind_held_kernel("1022")).finding.causes, ElementsAre(Cause::launch_queue_full));
  EXPECT_THAT(search(behind_held_kernel("1e9")).finding.causes, ElementsAre(Cause::launch_queue_full));
}

TEST(Folding, ConfirmsAHangInTheLastRoundUnfolded) {
  const auto [finding, exploration] = search(R"(
  p: {repeat: 20000, steps: [{launch: k, stream: a, sets: f}, {sync: a}]}
  c: {repeat: 20001, steps: [{launch: k, stream: b, waits: f}, {sync: b}]})");
  EXPECT_THAT(finding.causes, ElementsAre(Cause::missing_signal));
  EXPECT_EQ(finding.round, 20001U);
  EXPECT_EQ(exploration.failing, Extent::all);
}

TEST(Folding, FindsARaceThatFollowsALongLoop) {
  const auto [finding, exploration] = search(R"(
  p: {steps: [{repeat: 20000, steps: [{barrier: x}, {launch: k}, {sync: default}]}, {launch: last, sets: f}]}
  c: {steps: [{repeat: 20000, steps: [{barrier: x}, {launch: k, stream: side}, {sync: side}]}, {launch: last, stream: side, waits: f}]})");
  EXPECT_THAT(finding.causes, ElementsAre(Cause::legacy_stream));
  EXPECT_EQ(exploration.failing, Extent::some);
}

TEST(Folding, DoesNotWaitForABystandersLoop) {
  const auto [finding, exploration] = search(R"(
  busy: {repeat: 1e9, steps: [{launch: k, stream: a}, {sync: a}]}
  stuck: {steps: [{launch: k, stream: b, waits: f}, {sync: b}, {set: f}]})");
  EXPECT_THAT(finding.causes, ElementsAre(Cause::circular_wait));
  EXPECT_LT(exploration.steps.size(), 20U);
}

TEST(Folding, ClaimsNoHangThatItCouldNotConfirm) {
  const Plan plan =
      plan_of("threads: {p: {repeat: 999999999, steps: [{set: f}]}, c: {repeat: 1e9, steps: [{await: f}]}}");
  const Finding finding = explore_schedules(plan, {.time_budget = std::chrono::milliseconds(500)}).finding;
  EXPECT_EQ(finding.verdict, Verdict::inconclusive);
  EXPECT_THAT(finding.reason, HasSubstr("a likely hang at the end of a long loop"));
}

TEST(Symmetry, CountsCopiesOfAThreadOnce) {
  expect_proof(
      "  w: {count: 16, default_stream: per-thread, steps: [{lock: m}, {set: f$i}, {await: f$i}, {launch: k, "
      "times: 6}, {sync: "
      "default}, {unlock: m}]}",
      100);
}

TEST(Symmetry, CountsStreamsWithAlikeWorkOnce) {
  expect_proof(R"(
  t: {steps: [{each: lane, steps: [{launch: k, stream: lane, grid: 264, block: 1024, waits: go}]}, {set: go}, {sync: device}]}
  watcher: {steps: [{await_blocked: t}]})",
               5000);
}

TEST(Symmetry, TellsApartCopiesThatDifferInWhatTheyName) {
  // Only copy 2 has a partner that takes the mutexes in the other order.
  const auto [finding, exploration] = search(R"(
  w: {count: 4, steps: [{lock: all}, {lock: own$i}, {unlock: own$i}, {unlock: all}]}
  other: {steps: [{lock: own2}, {lock: all}, {unlock: all}, {unlock: own2}]})");
  EXPECT_THAT(finding.causes, ElementsAre(Cause::lock_order));
  EXPECT_EQ(exploration.failing, Extent::some);
}

}  // namespace
}  // namespace streamjam::testing
