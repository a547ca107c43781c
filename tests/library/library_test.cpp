#include <gtest/gtest-spi.h>

#include <future>
#include <streamjam/gtest.hpp>

namespace {

using namespace std::chrono_literals;
using namespace streamjam;
using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::ThrowsMessage;

void never_called(const FunctionCall& /*call*/) {
  std::abort();
}

const Function opaque("opaque", never_called);
const Function twice("twice", never_called);
const Function twice_again("twice", never_called);

Finding on_model(const Scenario& scenario) {
  return run(scenario, {.engine = Engine::model});
}

Scenario with_steps(const std::string& steps) {
  return Scenario::parse("streams: {side: blocking}\nthreads:\n  only:\n    steps: " + steps, "test");
}

auto is_refused(const std::string& words) {
  return ThrowsMessage<BadInput>(HasSubstr(words));
}

TEST(Library, GivesTheFindingAsAValue) {
  const Finding finding = on_model(Scenario::load("forum-resident-kernel"));
  EXPECT_THAT(finding, AllOf(DeadlocksWith(Cause::legacy_stream), Not(DeadlocksWith(Cause::occupancy)),
                             Not(Completes()), Not(OverlapsAtLeast(1))));
  EXPECT_TRUE(finding.passed);
  EXPECT_FALSE(finding.is_from_gpu);
  ASSERT_FALSE(finding.cycle.empty());
  ASSERT_FALSE(finding.fixes.empty());
  EXPECT_EQ(finding.cycle.front().file, "forum-resident-kernel.yaml");
  EXPECT_THAT(finding.report, AllOf(HasSubstr(finding.fixes.front()), HasSubstr("again: streamjam run")));
  EXPECT_THAT(finding.json, HasSubstr(R"("verdict": "deadlock")"));
}

TEST(Library, AScenarioBuiltInCodeReportsItsOwnLines) {
  Scenario scenario("built");
  const Step wait("launch", "spinner", {{"waits", "go"}, {"takes", 5us}, {"prints", false}});
  const int line = __LINE__ - 1;
  scenario.thread("only", {wait, {"sync", "default"}, {"set", "go"}});
  const Finding finding = check(scenario);
  ASSERT_THAT(finding, DeadlocksWith(Cause::circular_wait));
  EXPECT_EQ(finding.cycle.front().line, line);
  EXPECT_EQ(finding.cycle.front().file, __FILE__);
  EXPECT_THAT(finding.report, Not(HasSubstr("again:")));
  EXPECT_THAT(on_model(Scenario::parse(scenario.yaml())), DeadlocksWith(Cause::circular_wait));
}

TEST(Library, ACopyIsIndependent) {
  Scenario four("lanes");
  four.param("lanes", 4).stream("lane", {{"kind", "non-blocking"}, {"count", "$lanes"}});
  const Steps launch{{"launch", "k", {{"stream", "lane"}, {"takes", 200ms}}}};
  four.thread("only", {{"each", "lane", {{"steps", launch}}}});
  Scenario two = four;
  two.param("lanes", 2);
  EXPECT_THAT(on_model(four), OverlapsAtLeast(4));
  EXPECT_THAT(on_model(two), AllOf(OverlapsAtLeast(2), Not(OverlapsAtLeast(3))));
}

TEST(Library, ThreadsMayRunScenariosAtOnce) {
  const auto start = [](const char* name) {
    return std::async(std::launch::async, [name] { return on_model(Scenario::load(name)); });
  };
  auto hangs = start("sync-before-signal");
  auto completes = start("sync-before-signal-fixed");
  EXPECT_EQ(hangs.get().verdict, Verdict::deadlock);
  EXPECT_THAT(completes.get(), Completes());
}

TEST(Library, AFailedMatcherPrintsTheReport) {
  const Finding finding = check(Scenario::load("sync-before-signal"));
  EXPECT_NONFATAL_FAILURE(EXPECT_THAT(finding, Completes()), finding.report);
  EXPECT_NONFATAL_FAILURE(EXPECT_THAT(finding, DeadlocksWith(Cause::occupancy)), "deadlocks with occupancy");
  const Finding uncounted = check(Scenario::load("sync-before-signal-fixed"));
  EXPECT_NONFATAL_FAILURE(EXPECT_THAT(uncounted, Not(OverlapsAtLeast(2))), "No overlap was counted");
}

TEST(Library, NoVerdictPassesNoMatcher) {
  EXPECT_NONFATAL_FAILURE(EXPECT_THAT(Finding(), Not(DeadlocksWith(Cause::occupancy))), "no verdict");
  EXPECT_NONFATAL_FAILURE(EXPECT_THAT(Finding(), Not(Completes())), "no verdict");
  EXPECT_NONFATAL_FAILURE(
      EXPECT_THAT(Finding{.verdict = Verdict::stall}, Not(DeadlocksWith(Cause::occupancy))), "A stall");
}

TEST(Library, AnyKeyOfAFileCanBeSetInCode) {
  Scenario scenario = with_steps("[launch: k]");
  scenario.set("flags", {"one", "other"}).thread("added", {{"await", "other"}});
  scenario.set("expect", Keys{{"verdict", "deadlock"}, {"cause", "missing-signal"}});
  const Finding finding = check(scenario);
  ASSERT_TRUE(finding.passed) << finding;
  EXPECT_EQ(finding.cycle.at(0).line, 0) << "the step is not in the scenario's file";
}

TEST(Library, RefusesBadInputWithItsPlace) {
  EXPECT_THAT([] { Scenario::load("forum-rase"); }, is_refused("did you mean 'forum-race'"));
  EXPECT_THAT([] { Scenario::parse("threads: [", "mine"); }, is_refused("mine:1:"));
  EXPECT_THAT([] { Scenario::parse("params: {build: a}").param("biuld", "b"); },
              is_refused("did you mean 'build'"));
  EXPECT_THAT([] { Scenario("x").set("flugs", "a"); }, is_refused("did you mean 'flags'"));
  EXPECT_THAT([] { check(Scenario("x").thread("t", {{"lunch", "k"}})); }, is_refused("library_test.cpp:"));
  EXPECT_THAT([] { run(Scenario::load("forum-race"), {.tries = 0}); }, is_refused("tries"));
  EXPECT_THAT([] { bench(with_steps("[launch: k]"), {.axes = {{"thread", {"1"}}}}); },
              is_refused("did you mean 'threads'"));
}

TEST(Library, SaysWhenThereIsNoGpu) {
  if (has_gpu()) GTEST_SKIP() << "there is one";
  EXPECT_THAT([] { run(with_steps("[launch: k]"), {.engine = Engine::cuda}); },
              ThrowsMessage<CannotRunHere>(HasSubstr("no GPU")));
  EXPECT_THAT([] { run(with_steps("[{invoke: opaque, like: [launch: k]}]")); },
              ThrowsMessage<CannotRunHere>(HasSubstr("would not call")));
  EXPECT_THROW(bench(with_steps("[launch: k]")), CannotRunHere);
}

TEST(Invoke, TheModelRefusesAFunctionWithNoDescription) {
  const Scenario scenario = with_steps("[invoke: opaque]");
  EXPECT_THAT([&] { check(scenario); },
              is_refused("test:4:13: error: the model cannot run function 'opaque'"));
  EXPECT_THAT([&] { on_model(scenario); }, is_refused("describe it with 'like"));
}

TEST(Invoke, ADescriptionGoesInTheStepsStreamAsOftenAsTheStep) {
  const auto twice_in = [](const std::string& stream, const std::string& raises) {
    return with_steps(
        "[{invoke: opaque, times: 2, stream: side, like: [{launch: a, waits: up}]}, "
        "{invoke: opaque, times: " +
        raises + ", stream: " + stream + ", like: [{launch: b, sets: up}]}]");
  };
  EXPECT_THAT(check(twice_in("per-thread", "2")), Completes());
  EXPECT_THAT(on_model(twice_in("per-thread", "2")), Completes());
  EXPECT_THAT(check(twice_in("per-thread", "1")), DeadlocksWith(Cause::missing_signal));
  EXPECT_THAT(on_model(twice_in("legacy", "2")), DeadlocksWith(Cause::legacy_stream));
}

TEST(Invoke, ADescriptionSharesNothingWithOrdinaryStepsAndInvokesNothing) {
  const auto checking = [](const char* steps) { return [steps] { check(with_steps(steps)); }; };
  EXPECT_THAT(checking("[{invoke: opaque, like: [{launch: a, waits: go}]}, set: go]"),
              is_refused("flag 'go' is also on line 4"));
  EXPECT_THAT(checking("[{invoke: opaque, like: [record: done]}, sync: done]"), is_refused("event 'done'"));
  EXPECT_THAT(checking("[{invoke: opaque, like: [lock: m]}]"), is_refused("returns with mutex 'm' held"));
  EXPECT_THAT(checking("[{invoke: opaque, like: [invoke: opaque]}]"), is_refused("cannot invoke"));
  EXPECT_THAT(checking("[callback: [invoke: opaque]]"), is_refused("inside a callback"));
}

TEST(Invoke, ARunNeedsExactlyOneFunctionOfThatNameAndBuild) {
  const auto running = [](const char* name, const char* build) {
    return [=] {
      on_model(Scenario("x").thread("t", {{"invoke", name, {{"like", Steps{{"launch", "k"}}}}}},
                                    {{"default_stream", build}}));
    };
  };
  EXPECT_THAT(running("opaqe", "legacy"), is_refused("did you mean 'opaque'"));
  EXPECT_THAT(running("opaque", "per-thread"), is_refused("not compiled with --default-stream per-thread"));
  EXPECT_THAT(running("twice", "legacy"), is_refused("2 functions are registered"));
  EXPECT_THAT([] { Function("late", never_called); },
              ThrowsMessage<std::logic_error>(HasSubstr("namespace scope")));
}

}  // namespace
