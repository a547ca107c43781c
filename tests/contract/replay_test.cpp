#include <gmock/gmock.h>

#include "common/text/format.hpp"
#include "host/report/catalogue.hpp"
#include "tests/support/engines.hpp"

namespace streamjam::testing {
namespace {

using ::testing::HasSubstr;

/// Skips where the engine needs a GPU and there is none.
void replay_on(Engine engine, const Scenario& scenario, const Replay& replay, RunOptions options,
               const std::function<void(const Result&)>& inspect) {
  with_runner(engine, std::move(options), [&](Runner& runner) {
    const Result result = runner.run(scenario, &replay);
    SCOPED_TRACE(text_report(result, true));
    inspect(result);
  });
}

Result checked(const Scenario& scenario, const std::string& profile = "") {
  return Runner({.profile = profile, .explore = {{.aim = ExploreOptions::Aim::shortest_schedule}}})
      .run(scenario);
}

Replay replay_of(const Result& result) {
  if (!result.replay) throw std::logic_error(text_report(result, false));
  return *result.replay;
}

/// Left to itself, the second thread would end the run with an error at once.
std::string deadlock_beside_a_race(int rounds) {
  return text(R"(
streams: {{a: non-blocking, b: non-blocking}}
buffers: {{data: device}}
threads:
  stuck: {{steps: [{{launch: resident, waits: stop}}, {{sync: default}}, {{set: stop}}]}}
  racer: {{repeat: {}, steps: [{{launch: w, stream: a, takes: 1ms, writes: data}}, {{launch: r, stream: b, reads: data}}, {{sync: a}}, {{sync: b}}]}})",
              rounds);
}

std::vector<Case> all_that_go_wrong() {
  std::vector<Case> cases{{"a race that a long sleep all but rules out", R"(
streams: {side: blocking}
threads:
  chain: {steps: [{launch: publish, sets: ready}, {sync: default}]}
  single: {steps: [{sleep: 500ms}, {launch: consume, stream: side, waits: ready}, {sync: side}]})"},
                          {"a reader that overtakes its writer", R"(
streams: {a: non-blocking, b: non-blocking}
buffers: {data: device}
threads: {t: {steps: [{launch: w, stream: a, writes: data}, {sleep: 500ms}, {launch: r, stream: b, reads: data}]}})"},
                          {"a deadlock beside a race", deadlock_beside_a_race(2)},
                          {"a deadlock beside a race that outlasts any replay", deadlock_beside_a_race(2000)},
                          {"a wait to see a blocked call that never comes", R"(
threads:
  waiter: {steps: [{await: go}, {call: free-null}]}
  watcher: {steps: [{await_blocked: waiter}, {set: go}]})"},
                          {"threads that wait to see each other blocked", R"(
threads:
  one: {steps: [{launch: k}, {await_blocked: other}]}
  other: {count: 2, steps: [{await_blocked: one}, {launch: k}]})"},
                          {"mutexes that are held for no time", R"(
threads: {t: {count: 3, steps: [{lock: m$i}, {lock: m$next}, {unlock: m$next}, {unlock: m$i}]}})"}};
  for (const CatalogueEntry& entry : catalogue()) {
    if (entry.expected.verdict != Verdict::completes) cases.push_back({entry.name});
  }
  return cases;
}

using Replays = ::testing::TestWithParam<EngineCase>;

TEST_P(Replays, EndAsTheSearchSaid) {
  const auto& [engine, entry] = GetParam();
  const Scenario scenario = entry.yaml.empty() ? load_scenario(entry.name) : scenario_of(entry.yaml);
  const Result found = checked(scenario);
  replay_on(engine, scenario, replay_of(found), {}, [&](const Result& result) {
    EXPECT_EQ(result.outcome.finding.verdict, found.outcome.finding.verdict);
    EXPECT_THAT(result.outcome.finding.causes, ::testing::Contains(found.outcome.finding.causes.front()));
  });
}

STREAMJAM_ON_BOTH_ENGINES(Replays, all_that_go_wrong());

using StoredReplays = ::testing::TestWithParam<EngineCase>;

TEST_P(StoredReplays, AreStillFollowed) {
  const auto& [engine, entry] = GetParam();
  const Replay replay = Replay::load(STREAMJAM_SOURCE_DIR "/tests/stored/" + entry.name + ".replay");
  replay_on(engine, replay.scenario(), replay, {.tries = 3}, [](const Result& result) {
    EXPECT_TRUE(result.passed());
    EXPECT_EQ(result.hung, 3U);
    EXPECT_FALSE(result.outcome.replayed.value_or(Replayed()).divergence);
  });
}

STREAMJAM_ON_BOTH_ENGINES(StoredReplays, (std::vector<Case>{{"forum-race.v1"}, {"every-event.v1"}}));

using Divergence = ::testing::TestWithParam<EngineCase>;

TEST_P(Divergence, SaysWhere) {
  const Scenario scenario = load_scenario("hyper-q-rendezvous-32");
  replay_on(
      std::get<Engine>(GetParam()), scenario, replay_of(checked(scenario, "gt635")), {},
      [](const Result& result) {
        EXPECT_EQ(result.outcome.finding.verdict, Verdict::inconclusive);
        EXPECT_THAT(
            text_report(result, false),
            HasSubstr(
                "a kernel of thread main started in stream lane[16], where the schedule has it waiting"));
      });
}

STREAMJAM_ON_BOTH_ENGINES(Divergence, std::vector<Case>{{"on a GPU with more room"}});

}  // namespace
}  // namespace streamjam::testing
