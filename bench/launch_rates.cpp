#include <benchmark/benchmark.h>

#include <cstdlib>

#include "bench/bare_loop.hpp"
#include "bench/bare_processes.hpp"
#include "bench/benchmarks.hpp"
#include "common/text/format.hpp"
#include "device/cuda/cuda_driver.hpp"
#include "host/sweep/mappings.hpp"
#include "host/sweep/sampler.hpp"
#include "tests/support/scenarios.hpp"

namespace streamjam::bench {
namespace {

/// More pairs give a steadier median.
int pairs() {
  const char* wanted =
      std::getenv("STREAMJAM_BENCH_PAIRS");  // NOLINT(concurrency-mt-unsafe): read before any thread starts.
  return wanted == nullptr ? 41 : std::stoi(wanted);
}

/// The default work of `streamjam bench`, with rounds enough for some tens of milliseconds.
Job job_for(Mapping mapping, std::int64_t threads, std::int64_t streams = 1) {
  auto axes = issue_axes();
  std::ranges::copy(chain_axes(), std::back_inserter(axes));
  axes.insert(axes.end(), {{"mapping", {std::string(name_of(mapping))}},
                           {"threads", {std::to_string(threads)}},
                           {"streams", {std::to_string(streams)}}});
  Job job{.scenario = workload_for(combinations(axes).front(), {}, testing::h100()).scenario,
          .profile = testing::h100(),
          .engine = Engine::cuda,
          .is_timed = true};
  const bool is_graph = mapping == Mapping::graph || mapping == Mapping::graph_pdl;
  const std::int64_t chains = is_graph ? 160 * std::min<std::int64_t>(threads * streams, 8) : 64;
  job.scenario.set_param(rounds_param, std::to_string(chains / threads / streams));
  return job;
}

double kernels_in(const Plan& plan) {
  std::uint64_t kernels = 0;
  for (const Op& op : plan.ops) kernels += op.kind == OpKind::launch ? op.total : 0;
  return static_cast<double>(kernels);
}

/// Each iteration is one pair. Which of the two goes first alternates, so that drift favours neither.
void in_pairs(benchmark::State& state, double kernels, const std::function<Duration()>& run_bare,
              const std::function<Outcome()>& run_harness) {
  std::vector<double> bare;
  std::vector<double> harness;
  std::vector<double> ratios;
  run_bare();
  run_harness();
  while (state.KeepRunning()) {
    const bool bare_goes_first = ratios.size() % 2 == 0;
    if (bare_goes_first) bare.push_back(kernels / seconds_of(run_bare()));
    const Outcome outcome = run_harness();
    if (outcome.finding.verdict != Verdict::completes) throw std::logic_error("the harness did not complete");
    if (!bare_goes_first) bare.push_back(kernels / seconds_of(run_bare()));
    harness.push_back(kernels / seconds_of(outcome.elapsed));
    ratios.push_back(harness.back() / bare.back());
    state.SetIterationTime(seconds_of(outcome.elapsed));
  }
  state.counters = {{"harness", median(harness)},
                    {"bare", median(bare)},
                    {"ratio", median(ratios)},
                    {"ratio_q1", quantile(ratios, 0.25)},
                    {"ratio_q3", quantile(ratios, 0.75)}};
}

void of_plan(benchmark::State& state, const Plan& plan) {
  if (const auto reason = why_plan_cannot_run(plan, find_gpu(0).versions); !reason.empty()) {
    state.SkipWithError(reason.c_str());
    return;
  }
  in_pairs(
      state, kernels_in(plan), [&] { return run_bare_loop(plan); },
      [&] { return testing::run_in_process(plan, {.engine = Engine::cuda}); });
}

void of_threads(benchmark::State& state, Mapping mapping) {
  of_plan(state, plan_of(job_for(mapping, state.range(0))));
}

/// The fastest way: enough graphs in flight to fill the GPU, from too few threads to crowd the CPUs.
void of_four_graphs_each(benchmark::State& state) {
  of_plan(state, plan_of(job_for(Mapping::graph_pdl, state.range(0), 4)));
}

void of_processes(benchmark::State& state) {
  const Job job = job_for(Mapping::process, state.range(0));
  const Plan plan = plan_of(job);
  const auto count = static_cast<std::uint64_t>(state.range(0));
  BareProcesses bare(plan, count);
  Sampler sampler(testing::launcher(), {});
  in_pairs(
      state, kernels_in(plan) * static_cast<double>(count), [&] { return bare.run(); },
      [&] { return sampler.run(job, plan, count); });
}

void in_legacy_stream(benchmark::State& state, const std::string& chain) {
  const auto yaml = text("threads: {{worker: {{count: {}, repeat: {}, steps: [{}, {{sync: default}}]}}}}",
                         state.range(0), 64 / state.range(0), chain);
  of_plan(state, plan_of({.scenario = testing::scenario_of(yaml),
                          .profile = testing::h100(),
                          .engine = Engine::cuda,
                          .is_timed = true}));
}

/// A step for each kernel, in place of one with `times`.
void of_separate_steps(benchmark::State& state) {
  std::vector<std::string> steps(100);
  for (Index step = 0; step < steps.size(); ++step) steps[step] = text("{{launch: link{}}}", step);
  in_legacy_stream(state, join(steps, ", "));
}

void of_looped_step(benchmark::State& state) {
  in_legacy_stream(state, "{repeat: 100, steps: [{launch: link}]}");
}

}  // namespace

void register_launch_rates() {
  const auto up_to = [](std::int64_t threads, auto* registered) {
    registered->ArgName("threads")
        ->RangeMultiplier(2)
        ->Range(1, threads)
        ->Iterations(pairs())
        ->UseManualTime()
        ->Unit(benchmark::kMillisecond);
  };
  // First, while this process can still fork.
  up_to(32, benchmark::RegisterBenchmark("launch_rate/process", of_processes));
  for (const Mapping mapping : enum_values<Mapping>) {
    if (mapping == Mapping::process || mapping == Mapping::as_written) continue;
    up_to(
        mapping == Mapping::green ? 16 : 32,
        benchmark::RegisterBenchmark(text("launch_rate/{}", name_of(mapping)).c_str(), of_threads, mapping));
  }
  up_to(8, benchmark::RegisterBenchmark("launch_rate/four-graphs-each", of_four_graphs_each));
  up_to(32, benchmark::RegisterBenchmark("launch_rate/separate-steps", of_separate_steps));
  up_to(8, benchmark::RegisterBenchmark("launch_rate/looped-step", of_looped_step));
}

}  // namespace streamjam::bench
