#include <gmock/gmock.h>

#include "common/plan/empty_kernels.hpp"
#include "host/harness/pool/shortcuts.hpp"
#include "host/report/bench_json.hpp"
#include "host/report/bench_report.hpp"
#include "host/report/csv_report.hpp"

#include "host/sweep/memory_needs.hpp"
#include "tests/support/cli.hpp"

namespace streamjam::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using Kind = Timeline::Span::Kind;

Row row_of(const std::string& mapping, double rate, double noise = 0.01) {
  Row row{.settings = {{"mapping", mapping}, {"threads", "4"}}, .result = {.scenario = "chains"}};
  row.kernels_per_second.value = rate;
  row.kernels_per_second.noise = noise;
  return row;
}

TEST(Figures, FollowFromATimeline) {
  const Timeline timeline{.tracks = {{"fast"}, {"slow"}, {"a", true, {0, 1}}, {"b", true, {1, 2}}},
                          .spans = {{Kind::launch, 0, "", 0, 0, 2},
                                    {Kind::sync, 0, "", 0, 2, 10},
                                    {Kind::launch, 1, "", 0, 0, 4},
                                    {Kind::sync, 1, "", 0, 4, 30},
                                    {Kind::kernel, 2, "", 0, 2, 10},
                                    {Kind::kernel, 3, "", 0, 8, 30}}};
  const RunFigures figures(timeline);
  EXPECT_EQ(figures.peak_concurrency, 2U);
  EXPECT_DOUBLE_EQ(figures.mean_concurrency, 1);
  EXPECT_DOUBLE_EQ(figures.gpu_busy, 28.0 / 30);
  EXPECT_EQ(figures.sms_used, 3U);
  EXPECT_DOUBLE_EQ(figures.launch.value_or(Latency()).p50, 2e-6);
  EXPECT_DOUBLE_EQ(figures.chain.value_or(Latency()).max, 30e-6);
  // Rates of 3 and 1 give (3 + 1)^2 / (2 * (9 + 1)).
  EXPECT_DOUBLE_EQ(figures.fairness.value_or(0), 0.8);
}

TEST(Figures, HaveTheNoiseOfTheirSamplesOrOfTheirDrift) {
  const Estimate estimate({{98, 100, 102}, {99, 101}});
  EXPECT_DOUBLE_EQ(estimate.value, 100);
  EXPECT_NEAR(estimate.noise, 4.604 * std::sqrt(2.5 / 5) / 100, 1e-4);
  EXPECT_DOUBLE_EQ(Estimate({std::vector(20, 95.0), std::vector(20, 105.0)}).noise, 0.1);
}

TEST(Judgement, CountsAChangeOnlyBeyondTheNoise) {
  std::vector<Row> rows{row_of("legacy", 96), row_of("shared", 90), row_of("pool", 90, 0.1),
                        row_of("graph", 110), row_of("green", 1)};
  std::vector<EarlierRow> earlier;
  earlier.reserve(4);
  for (Index row = 0; row < 4; ++row) earlier.push_back({"chains", rows[row].settings, 100, 0.01});
  compare_rows(rows, earlier);
  Words changes;
  changes.reserve(rows.size());
  for (const Row& row : rows) changes.push_back(name_of(row.comparison.value_or(Row::Comparison()).change));
  EXPECT_THAT(changes, ::testing::ElementsAre("same", "slower", "same", "faster", "new"));
}

TEST(Judgement, RecommendsThePlainestOfTheFastest) {
  EXPECT_THAT(
      recommendation({.varied = {"mapping"},
                      .rows = {row_of("graph-pdl", 5.1e6), row_of("per-thread", 5e5), row_of("graph", 5e6)}}),
      HasSubstr("Use the graph mapping: 5M kernels a second, 10.0 times per-thread default streams."));
}

TEST(Judgement, SaysWhyItPassedOverTheFastest) {
  const Swept swept{.varied = {"mapping"}, .rows = {row_of("graph-pdl", 5.2e6), row_of("graph", 5e6)}};
  EXPECT_THAT(recommendation(swept),
              HasSubstr("The graph-pdl mapping measured 4.0% more, which is little, and is harder"));
  EXPECT_EQ(json::parse(json_report(swept))["recommended"], 1);
}

TEST(Judgement, CallsAdviceAnEstimateUnlessItWasMeasured) {
  Swept swept{.varied = {"mapping"}, .rows = {row_of("non-blocking", 100)}};
  swept.rows[0].limitation.limit = Limit::driver_lock;
  EXPECT_THAT(recommendation(swept), HasSubstr("An estimate, not measured: a graph for each chain"));
  swept.rows.push_back(row_of("graph", 90));
  EXPECT_THAT(
      recommendation(swept),
      AllOf(HasSubstr("Measured: the graph mapping, which is the usual way past that, ran 0.90 times"),
            ::testing::Not(HasSubstr("estimate"))));
}

TEST(Limit, IsWhatTheRowRanMuchFasterWithout) {
  const Limitation inferred{Limit::launch_rate, "some figures"};
  const Limitation both =
      with_omissions(inferred, {{Omitted::copies, 1.06, 0.02}, {Omitted::callbacks, 1.9, 0.04}});
  EXPECT_EQ(std::tie(both.limit, both.is_measured), std::tuple(Limit::callbacks, true));
  EXPECT_EQ(both.evidence,
            "without its callbacks it ran 1.90 times as fast; without its copies it ran 1.06 times as fast");
  for (const Omission& weak : {Omission{Omitted::copies, 1.06, 0.02}, {Omitted::copies, 1.5, 0.6}}) {
    const Limitation kept = with_omissions(inferred, {weak});
    EXPECT_EQ(std::tie(kept.limit, kept.is_measured), std::tuple(Limit::launch_rate, false));
  }
}

TEST(Omissions, LeaveOutOnlyStepsThatNothingDependsOn) {
  const auto ops_without = [](Omitted omitted, const std::string& steps) -> std::string {
    const auto scenario =
        scenario_without(scenario_of("threads: {t: {steps: [{launch: k}, " + steps + "]}}"), omitted);
    if (!scenario) return "not tried";
    std::vector<std::string> labels;
    for (const Op& op : plan_of(Job{*scenario, h100()}).ops) labels.push_back(op.label);
    return join(labels, ", ");
  };
  EXPECT_EQ(ops_without(Omitted::copies, "{repeat: 2, steps: [{graph: [{copy: to-host}]}]}, {sync: device}"),
            "launch k, sync device");
  EXPECT_EQ(ops_without(Omitted::callbacks, "{callback: [{lock: m}, {unlock: m}]}, {copy: to-host}"),
            "launch k, copy to-host");
  EXPECT_EQ(ops_without(Omitted::callbacks, "{copy: to-host}"), "not tried");
  EXPECT_EQ(ops_without(Omitted::callbacks, "{callback: [{set: f}]}, {await: f}"), "not tried");
  EXPECT_EQ(ops_without(Omitted::copies, "{copy: to-host, sets: f}, {await: f}"), "not tried");
  EXPECT_EQ(ops_without(Omitted::copies, "{invoke: f, like: [{copy: to-host}]}"), "not tried");
}

TEST(TimedRun, HasEmptyKernelsOnlyIfNoneHasWork) {
  const auto empty_kernels = [](const std::string& steps, bool is_timed) {
    const Job job{.scenario = scenario_of("threads: {t: {steps: [{graph: [{launch: k}]}, " + steps + "]}}"),
                  .profile = h100(),
                  .engine = Engine::cuda,
                  .is_timed = is_timed};
    return std::ranges::count_if(plan_of(read_job(write_job(job))).ops, is_empty_kernel);
  };
  EXPECT_EQ(empty_kernels("{launch: j, grid: 8}", true), 2);
  EXPECT_EQ(empty_kernels("{launch: j, grid: 8}", false), 0);
  for (const std::string work : {"takes: 1us", "sets: f", "prints: true", "cold: function"})
    EXPECT_EQ(empty_kernels("{launch: j, " + work + "}", true), 0) << work;
}

TEST(TimedRun, LaunchesEmptyKernelsTogetherOnlyIfTheyHaveOneShape) {
  const auto steps_together = [](bool is_timed) {
    const Plan plan = streamjam::plan_of(
        {.scenario = scenario_of("threads: {t: {steps: [{launch: a}, {launch: b}, {launch: c, grid: 8}]}}"),
         .profile = h100(),
         .engine = Engine::cuda,
         .is_timed = is_timed});
    return shortcuts_in(plan, plan.threads.front().routine).front().alike_steps;
  };
  EXPECT_EQ(steps_together(true), 2);
  EXPECT_EQ(steps_together(false), 3);
}

TEST(Report, GivesNoCountOfSmsForFunctions) {
  Swept swept{.rows = {row_of("legacy", 100)}};
  swept.rows[0].result.uncounted = {Figure::sms_used};
  EXPECT_TRUE(json::parse(json_report(swept))["results"][0]["sms_used"].is_null());
  EXPECT_THAT(text_report(swept), ::testing::ContainsRegex("0/0.0 +- +-"));
}

TEST(Judgement, ReadsAStoredSweep) {
  const auto stored = read_earlier_rows(STREAMJAM_SOURCE_DIR "/tests/stored/bench.v1.json");
  ASSERT_EQ(stored.size(), 33U);
  EXPECT_EQ(stored.front().settings.at("mapping"), "legacy");
  EXPECT_NEAR(stored.front().kernels_per_second, 166e3, 1e3);
  // A setting that a later release adds must not keep its rows from matching these.
  auto axes = issue_axes();
  std::ranges::copy(chain_axes(), std::back_inserter(axes));
  axes.push_back({"mapping", {"legacy"}});
  EXPECT_EQ(stored.front().settings, combinations(axes).front());
}

TEST(Sweep, RefusesWhatNeedsMoreMemoryThanIsFree) {
  const Plan plan = plan_of("threads: {t: {steps: [{copy: to-device, bytes: 64MiB}]}}");
  const GpuReport gpu{.free_bytes = 1U << 30U};
  check_memory_needs(plan, 2, gpu);
  EXPECT_THAT(
      [&] { check_memory_needs(plan, 3, gpu); },
      ::testing::ThrowsMessage<InputError>(HasSubstr("3 processes needs about 1392 MiB of GPU memory")));
}

TEST(Sweep, KeepsItsFinishedRowsWhenInterrupted) {
  Index begun = 0;
  Launcher interruptible = launcher();
  std::atomic<bool> is_interrupted = false;
  interruptible.is_interrupted = [&] { return is_interrupted.load(); };
  const Swept swept =
      sweep({.axes = {{"threads", {"1"}}}, .time_per_row = {}, .run = {.engine = Engine::model}},
            interruptible, [&](const std::string&) { is_interrupted = ++begun == 3; });
  EXPECT_EQ(swept.rows.size(), 2U);
  EXPECT_THAT(text_report(swept), AllOf(HasSubstr("per-thread"), HasSubstr("interrupted")));
}

TEST(Csv, KeepsTextFromBeingAFormula) {
  Swept swept{.gpu = "a, \"b\"", .rows = {row_of("legacy", 100)}};
  swept.rows[0].result.scenario = "=SUM(A1)";
  swept.rows[0].settings["@x"] = " -1+2";
  EXPECT_THAT(csv_report(swept),
              AllOf(HasSubstr("scenario,gpu,'@x,mapping"),
                    HasSubstr("\r\n'=SUM(A1),\"a, \"\"b\"\"\",' -1+2,legacy,4,completes,100,")));
}

TEST_F(Cli, BenchRefusesBadInputBeforeItLooksForAGpu) {
  write("host.yaml", "threads: {t: {steps: [{sleep: 1ms}]}}");
  write("own.yaml",
        "params: {rounds: 2, threads: 5000}\nthreads: {t: {steps: [{launch: k, times: $rounds, block: "
        "$threads}]}}");
  write("broken.json", R"({"command": "bench", "schema": 1, "results": [{}]})");
  for (const auto& [arguments, message] : std::vector<std::pair<std::string, std::string>>{
           {"--set thread=1", "did you mean 'threads'"},
           {"--threads 1,,2", "empty value"},
           {"--threads 0", "threads:"},
           {"--mapping legacy --priority first-high --grid bogus", "grid:"},
           {"host.yaml", "launches none"},
           {"own.yaml --mapping legacy --set rounds=bogus", "times:"},
           {"own.yaml --mapping legacy", "limit of 1024"},
           {"--takes 5", "takes:"},
           {"--mapping grpah", "did you mean 'graph'"},
           {"--block 2048", "limit of 1024"},
           {"--env CUDA_DEVICE_MAX_CONNECTIONS=8,64", "CUDA_DEVICE_MAX_CONNECTIONS"},
           {"--env LD_PRELOAD=x", "CUDA tuning variable"},
           {"--threads $(seq -s, 1000)", "limit of 10000 rows"},
           {"forum-race --mapping graph", "one thread"},
           {"eight-or-32-streams --threads 2", "axis 'threads'"},
           {"--compare broken.json", "not a valid result"},
           {"--compare .", "cannot read"},
           {"--html none/x.html", "folder does not exist"}}) {
    const auto ended = shell("CUDA_VISIBLE_DEVICES= streamjam bench " + arguments);
    EXPECT_EQ(ended.status, 2) << arguments;
    EXPECT_THAT(ended.err, HasSubstr(message)) << arguments;
  }
  const auto ended = shell("CUDA_VISIBLE_DEVICES= streamjam bench");
  EXPECT_EQ(ended.status, 3);
  EXPECT_THAT(ended.err, HasSubstr("--engine model"));
}

TEST_F(Cli, TracesEachKernelFromItsLaunch) {
  write("s.yaml",
        "streams: {s: non-blocking}\nthreads: {t: {steps: [{launch: 'a\"b', stream: s, times: 2, takes: "
        "1ms}, {graph: [{launch: node, times: 3}], stream: s}]}}");
  ASSERT_EQ(shell("streamjam run s.yaml --engine model --trace t.json --csv t.csv").status, 0);
  std::map<std::string, int> counts;
  const json trace = json::parse(read("t.json"));
  for (const json& event : trace["traceEvents"])
    ++counts[event["ph"].get<std::string>() + " " + event["name"].get<std::string>()];
  EXPECT_EQ(counts["X a\"b"], 2);
  EXPECT_EQ(counts["X node"], 3);
  EXPECT_EQ(counts["s launch"], 5);
  EXPECT_EQ(counts["f launch"], 5);
  EXPECT_THAT(read("t.json"),
              AllOf(::testing::StartsWith("{\"traceEvents\":["), HasSubstr("predicted by the model")));
  EXPECT_THAT(read("t.csv"), HasSubstr("\r\ns,model,,h100,completes"));
}

TEST_F(Cli, TracesAKernelWhoseLaunchIsLongPast) {
  write("s.yaml",
        "threads: {t: {steps: [{launch: held, waits: f}, {repeat: 20000, steps: [{spin: 0}]}, {sync: "
        "device}, {set: f}]}}");
  const auto began = Clock::now();
  ASSERT_EQ(shell("streamjam run s.yaml --engine model --expect deadlock --trace t.json").status, 0);
  const json trace = json::parse(read("t.json"));
  double longest = 0;
  for (const json& event : trace["traceEvents"]) longest = std::max(longest, event.value("dur", 0.0));
  EXPECT_GT(longest, 0);
  EXPECT_LT(longest / 1e6, seconds_of(Clock::now() - began));
}

TEST_F(Cli, PredictsTheOverlapOfOldCards) {
  EXPECT_EQ(result_of("most-kernels-at-once --profile gt635")["peak_concurrency"], 16);
  EXPECT_THAT(shell("streamjam run most-kernels-at-once --engine model --profile k20").out,
              AllOf(HasSubstr("at most 32 kernels"), HasSubstr("prediction")));
}

}  // namespace
}  // namespace streamjam::testing
