// Sweeps, on the GPU and with the model engine in its place. Only a GPU's limits are tested for what they
// are.

#include <gmock/gmock.h>

#include "common/base/built_in.hpp"
#include "host/report/bench_report.hpp"
#include "tests/support/engines.hpp"

namespace streamjam::testing {
namespace {

/// `axes` is as on the command line: "threads=1,2 chain=6". `file` is a scenario's name, or its text.
void sweep_on(Engine engine, const std::string& axes, const std::function<void(const Swept&)>& inspect,
              const std::string& file = "") {
  with_runner(engine, {}, [&](Runner& /*runner*/) {
    SweepOptions options{.time_per_row = {}, .run = {.engine = engine, .measures_free_memory = true}};
    if (!file.empty()) options.file = file.starts_with("threads:") ? scenario_of(file) : load_scenario(file);
    std::istringstream words(axes);
    for (std::string word; words >> word;)
      options.axes.push_back(axis_of(word.substr(0, word.find('=')), word.substr(word.find('=') + 1)));
    const Swept swept = sweep(options, launcher(), [](const std::string&) {});
    SCOPED_TRACE(text_report(swept));
    inspect(swept);
  });
}

using Sweeps = ::testing::TestWithParam<EngineCase>;

TEST_P(Sweeps, RunEveryMappingAndGiveEveryFigure) {
  sweep_on(
      std::get<Engine>(GetParam()),
      "threads=2 streams=2 order=first-kernels-first chain=3 takes=200us grid=2 copy-in=1KiB copy-out=1KiB",
      [](const Swept& swept) {
        ASSERT_EQ(swept.rows.size(), enum_names<Mapping>.size() - 1);
        for (const Row& row : swept.rows) {
          SCOPED_TRACE(row.settings.at("mapping"));
          if (!row.skipped.empty() && mapping_in(row.settings) >= Mapping::graph_pdl) continue;
          ASSERT_TRUE(row.has_figures());
          EXPECT_NEAR(row.kernels_per_second.value / row.chains_per_second.value_or(0), 3, 1e-9);
          // Four chains of 200 us kernels can do no better than this, however fast the machine.
          EXPECT_LT(row.kernels_per_second.value, 4 / 200e-6);
          EXPECT_GE(row.figures.chain.value_or(Latency()).p50, 600e-6);
          EXPECT_GE(row.figures.mean_kernel_seconds, 199e-6);
          EXPECT_GT(row.figures.launch.value_or(Latency()).p50, 0);
          EXPECT_THAT(row.figures.peak_concurrency, ::testing::AllOf(::testing::Ge(1U), ::testing::Le(4U)));
          EXPECT_GE(row.figures.sms_used, 1U);
          EXPECT_GT(row.figures.fairness.value_or(0), 0.5);
        }
      });
}

TEST_P(Sweeps, SkipWhatTheGpuCannotDoAndReportAHang) {
  const Engine engine = std::get<Engine>(GetParam());
  sweep_on(engine, "mapping=green threads=200", [](const Swept& swept) {
    EXPECT_THAT(swept.rows.at(0).skipped, ::testing::HasSubstr("green contexts"));
  });
  sweep_on(
      engine, "CUDA_DEVICE_MAX_CONNECTIONS=8,32",
      [](const Swept& swept) {
        EXPECT_THAT(swept.rows.at(0).result.outcome.finding.causes,
                    ::testing::ElementsAre(Cause::queue_aliasing));
        EXPECT_EQ(swept.rows.at(1).figures.peak_concurrency, 32U);
      },
      "hyper-q-rendezvous");
}

TEST_P(Sweeps, MapAChainWithACallbackAndMeasureItsCost) {
  sweep_on(
      std::get<Engine>(GetParam()), "mapping=legacy,shared,funnel,graph threads=2",
      [](const Swept& swept) {
        for (const Row& row : swept.rows) {
          ASSERT_TRUE(row.has_figures()) << row.settings.at("mapping");
          ASSERT_EQ(row.omissions.size(), 2U);
          // The callback sleeps for hundreds of times as long as the rest of the chain takes.
          EXPECT_GT(row.omissions.back().ratio, std::max(2.0, row.omissions.front().ratio));
          EXPECT_GT(std::ranges::count(row.result.outcome.timeline.value_or(Timeline()).spans,
                                       Timeline::Span::Kind::callback, &Timeline::Span::kind),
                    0);
        }
      },
      "threads: {t: {steps: [{copy: to-device}, {launch: k, times: 2}, {callback: [{sleep: 10ms}]}]}}");
}

STREAMJAM_ON_BOTH_ENGINES(Sweeps, std::vector<Case>{{"small"}});

using Limits = ::testing::TestWithParam<EngineCase>;

TEST_P(Limits, AreNamedWhenWorkIsBuiltToHitThem) {
  const auto& [engine, limit] = GetParam();
  sweep_on(engine, limit.yaml, [&, &name = limit.name](const Swept& swept) {
    EXPECT_EQ(name_of(swept.rows.at(0).limitation.limit), name);
  });
}

std::vector<Case> limits_of_overlap() {
  return {{"legacy-stream", "mapping=legacy threads=2 chain=4 takes=10ms"},
          {"stream-order", "mapping=shared threads=2 chain=4 takes=10ms"},
          {"hardware-queues", "mapping=non-blocking threads=1 streams=32 chain=2 takes=10ms"},
          {"resident-kernels", "mapping=non-blocking threads=1 streams=256 chain=1 takes=50ms"},
          {"occupancy", "mapping=non-blocking threads=2 chain=2 takes=5ms grid=600 block=1024"},
          {"time-slicing", "mapping=process threads=2 chain=4 takes=1ms"},
          {"kernel-time", "mapping=per-thread threads=2 chain=4 takes=10ms"}};
}

std::vector<Case> all_limits() {
  auto cases = limits_of_overlap();
  cases.insert(
      cases.end(),
      {{"launch-rate", "mapping=non-blocking threads=1"},
       {"driver-lock", "mapping=per-thread threads=8"},
       {"copies", "mapping=non-blocking threads=2 chain=2 takes=20us copy-in=64MiB copy-out=64MiB"}});
  return cases;
}

INSTANTIATE_TEST_SUITE_P(model, Limits,
                         ::testing::Combine(::testing::Values(Engine::model),
                                            ::testing::ValuesIn(limits_of_overlap())),
                         name_of_case);
INSTANTIATE_TEST_SUITE_P(cuda, Limits,
                         ::testing::Combine(::testing::Values(Engine::cuda),
                                            ::testing::ValuesIn(all_limits())),
                         name_of_case);

std::vector<Case> experiments() {
  std::vector<Case> cases;
  for (const auto& [name, document] : built_in::experiments()) cases.push_back({std::string(name)});
  return cases;
}

using Experiments = ::testing::TestWithParam<EngineCase>;

TEST_P(Experiments, Complete) {
  expect_as_written(std::get<Engine>(GetParam()), load_scenario(std::get<Case>(GetParam()).name));
}

STREAMJAM_ON_BOTH_ENGINES(Experiments, experiments());

}  // namespace
}  // namespace streamjam::testing
