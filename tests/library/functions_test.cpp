#include <cuda_runtime_api.h>

#include <iostream>
#include <streamjam/gtest.hpp>

// NOLINTNEXTLINE(misc-use-internal-linkage): functions.cu calls it.
std::vector<bool>& builds_seen() {
  static std::vector<bool> builds;
  return builds;
}

namespace {

using namespace std::chrono_literals;
using namespace streamjam;
using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

TEST(Functions, EachBuildKeepsItsOwnInlineFunctions) {
  EXPECT_THAT(builds_seen(), ::testing::UnorderedElementsAre(false, true));
}

class UserKernels : public ::testing::TestWithParam<Engine> {
 protected:
  void SetUp() override { STREAMJAM_REQUIRE_GPU(); }

  static Finding run_briefly(const Scenario& scenario) {
    return run(scenario, {.engine = GetParam(), .timeout = 500ms});
  }
  static Finding trace(const Scenario& scenario) {
    return run(scenario, {.engine = GetParam(), .trace_functions = true});
  }
};
INSTANTIATE_TEST_SUITE_P(cuda, UserKernels, ::testing::Values(Engine::cuda));

Keys like(const Steps& description) {
  return {{"like", description}};
}

/// `wait` is launched in a stream of this kind, and then another thread performs these steps.
Scenario waiter_before(const Steps& steps, const char* kind, bool is_described = true) {
  Keys options{{"stream", "side"}};
  if (is_described) options.emplace_back("like", Steps{{"launch", "wait", {{"waits", "up"}}}});
  Steps later{{"await", "launched"}};
  later.insert(later.end(), steps.begin(), steps.end());
  later.emplace_back("sync", "default");
  Scenario scenario("waiter");
  scenario.stream("side", {{"kind", kind}}).buffer("flag");
  scenario.thread("first", {{"invoke", "wait", options}, {"set", "launched"}, {"sync", "side"}});
  return scenario.thread("second", later);
}

Step described_raise() {
  return {"invoke", "raise", like({{"launch", "raise", {{"sets", "up"}}}})};
}

Scenario four_threads(const char* function, const char* default_stream) {
  return Scenario("four").thread("worker", {{"barrier", "go"}, {"invoke", function}, {"sync", "default"}},
                                 {{"count", 4}, {"repeat", 3}, {"default_stream", default_stream}});
}

TEST_P(UserKernels, ADescribedHangGetsItsCause) {
  const Finding finding = run_briefly(waiter_before({described_raise()}, "blocking"));
  EXPECT_THAT(finding, DeadlocksWith(Cause::legacy_stream));
  EXPECT_TRUE(finding.is_from_gpu);
  EXPECT_THAT(finding.report, AllOf(HasSubstr("descriptions"), Not(HasSubstr("again:"))));
  EXPECT_THAT(run_briefly(waiter_before({described_raise()}, "non-blocking")), Completes());
}

TEST_P(UserKernels, AHangInsideAFunctionGetsItsCause) {
  const Step frees("invoke", "free_memory", like({{"alloc", "scratch"}, {"free", "scratch"}}));
  EXPECT_THAT(run_briefly(waiter_before({frees, described_raise()}, "non-blocking")),
              DeadlocksWith(Cause::implicit_sync));
}

TEST_P(UserKernels, AnUndescribedHangIsAStallThatShowsWhatRuns) {
  const Finding finding = run_briefly(waiter_before({{"invoke", "raise"}}, "blocking", false));
  EXPECT_EQ(finding.verdict, Verdict::stall) << finding;
  EXPECT_THAT(finding.causes, ::testing::Contains(Cause::legacy_stream));
  EXPECT_THAT(finding.report, AllOf(HasSubstr("chain of wait"), HasSubstr("running"), HasSubstr("'like'")));
}

TEST_P(UserKernels, ADescriptionThatHangsCondemnsNoRunThatDoesNot) {
  Scenario scenario("wrong");
  scenario.set("flags", "never");
  scenario.thread("only", {{"invoke", "busy", like({{"launch", "busy", {{"waits", "never"}}}})}});
  EXPECT_THAT(check(scenario), DeadlocksWith(Cause::missing_signal));
  EXPECT_THAT(run_briefly(scenario), Completes());
}

TEST_P(UserKernels, ASlowKernelIsNoDeadlock) {
  // The descriptions hang if `wait` comes first. Here it comes second, behind a kernel that is merely slow.
  Scenario scenario("slow");
  scenario.stream("side").buffer("flag");
  scenario.thread("first", {{"invoke", "slow", like({{"launch", "slow"}})}, described_raise()});
  const Step wait("invoke", "wait",
                  {{"stream", "side"}, {"like", Steps{{"launch", "wait", {{"waits", "up"}}}}}});
  scenario.thread("second", {{"sleep", 100ms}, wait});
  const Finding finding = run_briefly(scenario);
  EXPECT_EQ(finding.verdict, Verdict::stall) << finding;
  EXPECT_THAT(run(scenario), Completes());
}

TEST_P(UserKernels, ALongQueueOfCallsShowsItsProgress) {
  EXPECT_THAT(run_briefly(Scenario("queue").thread("only", {{"invoke", "busy", {{"times", 50}}}})),
              Completes());
}

TEST_P(UserKernels, OrdinaryStepsStillDeadlockAtOnce) {
  const Finding finding = run(Scenario("mixed").thread(
      "only", {{"invoke", "chain"}, {"launch", "k", {{"waits", "go"}}}, {"sync", "default"}, {"set", "go"}}));
  EXPECT_THAT(finding, DeadlocksWith(Cause::circular_wait));
  EXPECT_LT(finding.elapsed_seconds, 5);
}

TEST_P(UserKernels, OverlapIsThatOfTheKernelsThemselves) {
  EXPECT_EQ(trace(four_threads("busy_in_stream_zero", "per-thread")).peak_concurrency, 4);
  EXPECT_EQ(trace(four_threads("busy_in_stream_zero", "legacy")).peak_concurrency, 1);
  EXPECT_EQ(run_briefly(four_threads("busy", "per-thread")).peak_concurrency, std::nullopt);
}

TEST_P(UserKernels, AGraphCapturesAFunctionAmongOtherSteps) {
  const Steps nodes{{"launch", "before"}, {"invoke", "chain", {{"times", 2}}}, {"launch", "after"}};
  EXPECT_THAT(run_briefly(Scenario("graph").thread(
                  "only", {{"graph", nodes, {{"times", 3}}}, {"invoke", "chain", {{"markers", false}}}})),
              Completes());
}

TEST_P(UserKernels, FailuresAreErrors) {
  const auto finding_of = [](const char* function) {
    return run_briefly(Scenario("fails").buffer("flag").thread("only", {{"invoke", function}}));
  };
  EXPECT_THAT(finding_of("bad_launch").error, ::testing::StartsWith("cudaErrorInvalid"));
  EXPECT_THAT(finding_of("bad_buffer").report, HasSubstr("did you mean 'flag'"));
  EXPECT_EQ(finding_of("crash").error, "crash");
}

TEST_P(UserKernels, ARunIsFreshThoughThisProcessUsesCuda) {
  ASSERT_EQ(cudaFree(nullptr), cudaSuccess);
  EXPECT_THAT(run(Scenario::load("hyper-q-rendezvous")), DeadlocksWith(Cause::queue_aliasing));
  EXPECT_THAT(run(Scenario::load("hyper-q-rendezvous-32")), Completes());
}

TEST_P(UserKernels, BenchTakesEveryMappingThatFits) {
  const Scenario chain =
      Scenario("chain").thread("only", {{"invoke", "chain", like({{"launch", "link", {{"times", 5}}}})}});
  const Benchmark benchmark = bench(chain, {.axes = {{"threads", {"2"}}}});
  SCOPED_TRACE(benchmark.report);
  ASSERT_EQ(benchmark.rows.size(), 11);
  for (const Benchmark::Row& row : benchmark.rows) {
    const std::string& mapping = row.settings.at("mapping");
    SCOPED_TRACE(mapping);
    if (row.skipped.starts_with("green contexts need")) continue;
    EXPECT_EQ(row.skipped.empty(), mapping != "graph-pdl");
    if (!row.skipped.empty()) continue;
    EXPECT_THAT(row.finding, Completes());
    EXPECT_GT(row.chains_per_second, 0);
    EXPECT_NEAR(row.kernels_per_second / row.chains_per_second, 5, 1e-6);
    const bool takes_turns = mapping == "legacy" || mapping == "shared" || mapping == "process";
    EXPECT_EQ(row.finding.peak_concurrency, takes_turns ? 1 : 2);
  }
  std::cout << benchmark.report;
}

TEST_P(UserKernels, BenchCountsTheKernelsThatAFunctionReallyLaunches) {
  const Benchmark benchmark = bench(Scenario("chain").thread("only", {{"invoke", "chain"}}),
                                    {.axes = {{"threads", {"1"}}, {"mapping", {"non-blocking"}}}});
  const Benchmark::Row& row = benchmark.rows.at(0);
  EXPECT_NEAR(row.kernels_per_second / row.chains_per_second, 5, 1e-6) << benchmark.report;
  EXPECT_THAT(benchmark.json, HasSubstr(R"("sms_used": null)"));
}

TEST_P(UserKernels, BenchSkipsAGraphThatCannotCaptureTheFunction) {
  for (const char* function : {"sync_stream", "busy_in_stream_zero"}) {
    const Scenario chain = Scenario("chain").thread("only", {{"invoke", function}});
    const Benchmark benchmark = bench(chain, {.axes = {{"threads", {"1"}}, {"mapping", {"graph"}}}});
    EXPECT_THAT(benchmark.rows.at(0).skipped, HasSubstr("cannot capture")) << benchmark.report;
  }
}

TEST_P(UserKernels, APerThreadStreamIsPassedByName) {
  EXPECT_THAT(run_briefly(four_threads("tell_stream", "per-thread")).report, HasSubstr("threw: own"));
}

TEST_P(UserKernels, AFigureThatWasNotCountedMeetsNoBound) {
  const Finding finding =
      run_briefly(four_threads("chain", "per-thread").set("expect", Keys{{"sms_used", Keys{{"max", 200}}}}));
  EXPECT_THAT(finding, Completes());
  EXPECT_FALSE(finding.passed);
  EXPECT_THAT(finding.json, HasSubstr(R"("sms_used": null)"));
}

}  // namespace
