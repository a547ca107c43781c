#include <gmock/gmock.h>

#include "common/plan/compile.hpp"
#include "tests/support/scenarios.hpp"

namespace streamjam::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

Finding on(const std::string& profile, const std::string& steps) {
  const Scenario scenario = scenario_of(
      "streams: {a: non-blocking, b: non-blocking}\nbuffers: {data: device, spare: device}\nthreads: {t: "
      "{steps: [" +
      steps + "]}}");
  return explore_schedules(compile(scenario, load_profile(profile)), {}).finding;
}

void expect_unpromised(const std::string& steps, const std::string& starved) {
  SCOPED_TRACE(steps);
  EXPECT_EQ(on("h100", steps).verdict, Verdict::completes);
  const Finding finding = on("portable", steps);
  EXPECT_THAT(finding.causes, ElementsAre(Cause::no_progress_guarantee));
  ASSERT_EQ(finding.cycle.size(), 1U);
  EXPECT_THAT(finding.cycle.front().waits_for, HasSubstr(starved));
}

TEST(Portable, LetsWaitingWorkStarveAllElse) {
  expect_unpromised("{launch: give, stream: a, sets: f}, {launch: take, stream: b, waits: f}", "kernel give");
  expect_unpromised("{launch: take, stream: a, waits: f}, {set: f}", "cudaLaunchKernel");
  expect_unpromised("{launch: meet, stream: a, grid: 2, announces: f, waits: f}", "");
}

TEST(Portable, StartsNothingForAHostThatOnlySpins) {
  expect_unpromised("{launch: give, stream: a, sets: f}, {call: query, stream: a}, {await: f}",
                    "kernel give");
}

TEST(Portable, PassesWorkThatStreamsAndEventsOrder) {
  for (const auto* steps :
       {"{launch: give, stream: a, sets: f}, {launch: take, stream: a, waits: f}",
        "{launch: give, stream: a, sets: f}, {record: e, stream: a}, {wait_event: e, stream: b}, {launch: "
        "take, stream: b, waits: f}",
        "{repeat: 1e9, steps: [{launch: give, stream: a, sets: f}, {sync: a}, {await: f}]}"}) {
    EXPECT_EQ(on("portable", steps).verdict, Verdict::completes) << steps;
  }
}

TEST(Portable, CountsOnNoImplicitSync) {
  const std::string steps =
      "{launch: w, stream: a, writes: data}, {free: spare}, {launch: r, stream: b, reads: data}";
  EXPECT_EQ(on("h100", steps).verdict, Verdict::completes);
  EXPECT_THAT(on("portable", steps).causes, ElementsAre(Cause::unordered_access));
}

TEST(Portable, KeepsTheCauseOfAHangThatCudaDocuments) {
  EXPECT_TRUE(
      Runner({.profile = "portable", .explore = ExploreOptions()}).run(load_scenario("forum-race")).passed());
  EXPECT_TRUE(Runner({.profile = "portable", .explore = ExploreOptions()})
                  .run(load_scenario("host-polls-for-kernel"))
                  .passed());
}

}  // namespace
}  // namespace streamjam::testing
