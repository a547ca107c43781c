// What `check` says about a failure, a likely typo, a fix and a search that it could not finish.

#include <gmock/gmock.h>

#include "common/plan/misspellings.hpp"
#include "common/text/format.hpp"
#include "host/report/exploration_report.hpp"
#include "host/report/json_report.hpp"
#include "host/report/text_report.hpp"
#include "tests/support/scenarios.hpp"

namespace streamjam::testing {
namespace {

using namespace std::chrono_literals;
using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

Scenario with_two_streams(const std::string& threads) {
  return scenario_of("streams: {s: non-blocking, t: non-blocking, side: blocking}\nthreads: {" + threads +
                     "}");
}

Result check_fully(const Scenario& scenario, const std::string& profile = "") {
  return Runner({.profile = profile, .explore = {{.time_budget = 120s}}}).run(scenario);
}

std::vector<std::string> steps_in_words(const Result& result) {
  std::vector<std::string> steps;
  for (const auto& step : result.exploration.value_or(Exploration()).steps) steps.push_back(step.does);
  return steps;
}

TEST(Findings, NameTheFirstRoundThoughALoopRunsAhead) {
  for (const auto* steps : {"{launch: consume, stream: s, waits: f}, {launch: produce, stream: s, sets: f}",
                            "{launch: consume, stream: side, waits: f}, {launch: produce, sets: f}",
                            "{wait_value: f, stream: s}, {write_value: f, stream: s}"}) {
    SCOPED_TRACE(steps);
    const Scenario scenario = with_two_streams(text("a: {{repeat: 100, steps: [{}]}}", steps));
    const Result result = check_fully(scenario);
    EXPECT_EQ(result.outcome.finding.round, 1U);
    EXPECT_LE(steps_in_words(result).size(), 3U);
    EXPECT_TRUE(result.exploration.value_or(Exploration()).is_shortest);
    const Finding ran = Runner({.engine = Engine::model}, launcher()).run(scenario).outcome.finding;
    EXPECT_EQ(ran.round, 1U);
    EXPECT_EQ(ran.cycle.size(), 2U);
  }
}

TEST(Findings, NameTheRoundOfTheWaiterThatIsInALoop) {
  const Result result = check_fully(
      with_two_streams("once: {steps: [{await: ticks, count: 7}, {lock: m}, {sync: device}, {unlock: m}]}, "
                       "worker: {repeat: 20, steps: [{callback: [{lock: m}, {unlock: m}], stream: s}, {sync: "
                       "s}, {set: ticks}]}"));
  EXPECT_EQ(result.outcome.finding.round, 8U);
}

TEST(Findings, KeepBothThreadsOfALockOrderWhenShrunk) {
  const Scenario scenario = with_two_streams(
      "a: {repeat: 3, steps: [{lock: m}, {lock: n}, {unlock: n}, {unlock: m}]}, "
      "b: {repeat: 3, steps: [{lock: n}, {lock: m}, {unlock: m}, {unlock: n}]}");
  const Result result = Runner({.explore = {{.time_budget = 120s}}, .shrinks = true}).run(scenario);
  EXPECT_EQ(check_fully(result.shrunk.value_or(Shrunk()).scenario).outcome.finding.cycle.size(), 2U);
}

TEST(Findings, DoNotBlameACycleThatALaterStepBreaks) {
  const Result result = check_fully(
      with_two_streams("a: {steps: [{launch: early, stream: s, waits: f}, {launch: next, stream: s, sets: "
                       "f}, {set: f}, {sync: s}, "
                       "{launch: late, stream: t, waits: g}, {launch: last, stream: t, sets: g}]}"));
  EXPECT_EQ(result.outcome.finding.cycle.at(0).waiter, "kernel late");
}

TEST(Findings, EndWithTheStepsThatBlock) {
  const auto steps_of = [](const std::string& name) {
    return steps_in_words(check_fully(load_scenario(name)));
  };
  EXPECT_THAT(steps_of("mutexes-in-opposite-order"),
              ::testing::IsSupersetOf({"lock streams: blocks", "lock pool: blocks"}));
  EXPECT_EQ(steps_of("producer-stops-early").back(), "await batch: blocks");
  EXPECT_EQ(steps_of("one-mutex-for-all-streams").back(), "lock gpu: blocks");
}

TEST(Findings, HaveAReplayThatLetsBystandersRun) {
  const Scenario scenario = with_two_streams(
      "a: {steps: [{launch: k, stream: s, waits: f}, {sync: s}, {set: f}]}, "
      "busy: {repeat: 20000, steps: [{launch: k, stream: t}, {sync: t}]}");
  const auto replay = check_fully(scenario).replay;
  ASSERT_TRUE(replay);
  const Outcome outcome =
      Runner({.engine = Engine::model}, launcher()).run(scenario, replay ? &*replay : nullptr).outcome;
  EXPECT_EQ(outcome.finding.verdict, Verdict::deadlock);
  EXPECT_FALSE(outcome.replayed.value_or(Replayed()).divergence);
}

TEST(Findings, LetACallbackOvertakeOneThatWasReadyFirst) {
  const Scenario scenario = with_two_streams(
      "a: {steps: [{callback: [{set: f}], stream: s}, {callback: [{await: f}], stream: t}]}");
  EXPECT_THAT(check_fully(scenario).outcome.finding.causes, ElementsAre(Cause::host_callback));
  EXPECT_EQ(check_fully(scenario, "portable").outcome.finding.verdict, Verdict::deadlock);
}

std::string memory_problem(std::string_view before, std::string_view after) {
  const auto failure =
      check_fully(with_two_streams(text("a: {{repeat: 3, steps: [{{launch: earlier, stream: s}}, {{alloc: x, "
                                        "memory: stream-ordered, stream: s}}, {}"
                                        "{{launch: use, stream: t, writes: x}}, {}{{free: x, stream: s}}]}}",
                                        before, after)))
          .outcome.finding.failure;
  return failure ? failure->name + ": " + failure->message : "";
}

TEST(Findings, IncludeAUseOfStreamOrderedMemoryOutsideItsLife) {
  const auto* after_alloc = "{record: made, stream: s}, {wait_event: made, stream: t}, ";
  EXPECT_THAT(memory_problem(after_alloc, ""),
              AllOf(HasSubstr("unordered-lifetime"), HasSubstr("after stream s has freed it")));
  EXPECT_THAT(memory_problem("", "{sync: t}, "), HasSubstr("before stream s has allocated it"));
  for (const auto* before_free : {"{sync: t}, ", "{record: used, stream: t}, {wait_event: used, stream: s}, ",
                                  "{write_value: f, stream: t}, {wait_value: f, stream: s}, "})
    EXPECT_EQ(memory_problem(after_alloc, before_free), "") << before_free;
}

TEST(Findings, IncludeAUseOfALaterAllocationThanTheOneThatWasWaitedFor) {
  const Result result = check_fully(
      with_two_streams("a: {repeat: 2, steps: [{launch: k, stream: s}, {alloc: x, memory: stream-ordered, "
                       "stream: s}, {sync: s}, {set: f}]}, "
                       "b: {repeat: 2, steps: [{await: f}, {launch: use, stream: t, writes: x}]}"));
  EXPECT_EQ(result.outcome.finding.error_name(), "unordered-lifetime");
}

TEST(Findings, ThatARunCannotSeeAreNoDisagreement) {
  const Comparison comparison =
      Validator({.engine = Engine::model}, launcher())
          .compare(with_two_streams("a: {steps: [{alloc: x, memory: stream-ordered, stream: s}, {launch: "
                                    "use, stream: t, writes: x, waits: f}, "
                                    "{free: x, stream: s}, {set: f}]}"));
  EXPECT_EQ(comparison.checked.outcome.finding.error_name(), "unordered-lifetime");
  EXPECT_EQ(comparison.ran.outcome.finding.verdict, Verdict::completes);
  EXPECT_EQ(comparison.agreement, Agreement::agrees);
}

TEST(Findings, WithNothingToReplayAgreeWithARunThatFails) {
  const Comparison comparison =
      Validator({.engine = Engine::model}, launcher())
          .compare(with_two_streams(
              "a: {steps: [{alloc: x, memory: stream-ordered, stream: s}, {launch: "
              "use, stream: t, writes: x, waits: f}, "
              "{free: x, stream: s}, {sync: s}, {set: f}, {sync: t}, {free: x, stream: s}]}"));
  EXPECT_EQ(comparison.checked.outcome.finding.error_name(), "unordered-lifetime");
  EXPECT_EQ(comparison.ran.outcome.finding.verdict, Verdict::error);
  EXPECT_EQ(comparison.agreement, Agreement::agrees);
}

std::vector<std::string> warnings_for_mutexes(std::string_view one, std::string_view other) {
  return likely_misspellings(
      plan_of(text("threads: {{a: {{count: 2, steps: [{{lock: {0}}}, {{unlock: {0}}}, {{callback: [{{lock: "
                   "{1}}}, {{unlock: {1}}}]}}]}}}}",
                   one, other)));
}

TEST(Warnings, NameBothSpellingsOfAMutex) {
  for (const auto* typo : {"stat", "Stats", "stast", "stets", "statss"})
    EXPECT_THAT(warnings_for_mutexes("stats", typo),
                ElementsAre(AllOf(HasSubstr("'stats'"), HasSubstr(text("'{}'", typo)))));
  EXPECT_EQ(warnings_for_mutexes("poolMutex", "pool_mutex").size(), 1U);
  EXPECT_EQ(warnings_for_mutexes("queue$i", "queu$i").size(), 1U);
  for (const auto& [one, other] :
       {std::pair{"mutex1", "mutex2"}, {"m", "n"}, {"queue_a", "queue_b"}, {"lockA", "lockB"}})
    EXPECT_THAT(warnings_for_mutexes(one, other), IsEmpty());
}

TEST(Warnings, NameBothSpellingsOfAFlag) {
  const Result result =
      check_fully(with_two_streams("a: {steps: [{set: ready}, {launch: k, sets: redy}, {await: ready}]}"));
  EXPECT_THAT(text_report(result, false),
              HasSubstr("warning: test.yaml:2: flag 'redy' looks like a misspelling of 'ready'"));
  EXPECT_TRUE(result.passed());
  const auto with_flag = [](std::string_view flag) {
    return likely_misspellings(plan_of(text(
        "threads: {{a: {{steps: [{{set: ping}}, {{await: ping}}, {{set: {0}}}, {{await: {0}}}]}}}}", flag)));
  };
  EXPECT_THAT(with_flag("pong"), IsEmpty());
  EXPECT_EQ(with_flag("Ping").size(), 1U);
}

TEST(Warnings, AreInTheJsonToo) {
  const Result result =
      check_fully(with_two_streams("a: {steps: [{lock: q}, {unlock: q}, {lock: Q}, {unlock: Q}]}"));
  EXPECT_THAT(json_report({result}, {}),
              AllOf(HasSubstr("\"misspellings\""), HasSubstr("'Q'"), HasSubstr("'q'")));
}

TEST(VerifyFix, DoesNotCallAnUndecidedFixAFailure) {
  // Once the hang is gone, the search has to run the long loop, whose rounds are not alike.
  const Scenario scenario = with_two_streams(
      "a: {steps: [{launch: consume, stream: side, waits: f}, {launch: produce, sets: f}, {sync: device}, "
      "{repeat: 1e9, steps: [{set: g}, {set: g}, {await: g}]}]}");
  const Result result = Runner({.verify_fixes = true, .explore = {{.time_budget = 300ms}}}).run(scenario);
  ASSERT_THAT(result.fix_trials, ::testing::Not(IsEmpty()));
  EXPECT_EQ(result.fix_trials.front().status, FixTrial::Status::not_decided);
  EXPECT_THAT(text_report(result, false), HasSubstr("[not decided: the budget of 300 ms ran out]"));
}

TEST(Inconclusive, IsTheVerdictIfTheMachineRunsOutOfMemory) {
  const auto fail = [](const SearchProgress&) -> bool { throw std::bad_alloc(); };
  const Finding finding =
      explore_schedules(plan_of("threads: {t: {steps: [{set: f}, {await: f}]}}"), {.keep_going = fail})
          .finding;
  EXPECT_EQ(finding.verdict, Verdict::inconclusive);
  EXPECT_THAT(finding.reason, ::testing::HasSubstr("memory ran out"));
}

TEST(Inconclusive, SaysWhatWasCoveredWhyItIsLargeAndWhatToTry) {
  const Scenario scenario = scenario_of(R"(params: {n: 64}
threads:
  w: {count: $n, repeat: 3, default_stream: per-thread, steps: [{launch: k, times: 3}, {sync: default}]}
  watcher: {steps: [{await_blocked: w}]})");
  SearchProgress latest;
  const auto keep_going = [&](const SearchProgress& progress) {
    if (progress.states > latest.states) latest = progress;
    return true;
  };
  const Result result = Runner({.explore = {{.time_budget = 2s, .keep_going = keep_going}}}).run(scenario);
  EXPECT_THAT(text_report(result, false),
              AllOf(HasSubstr("inconclusive"), HasSubstr("covered: no hang and no error with "),
                    HasSubstr("the search is large because 'await_blocked w' on line 4"),
                    HasSubstr("next: check it with --set n=")));
  EXPECT_THAT(progress_in_words(latest, 2s), HasSubstr(text("s of 2 s: {} states", latest.states)));
  EXPECT_GT(latest.depth, 0U);
}

}  // namespace
}  // namespace streamjam::testing
