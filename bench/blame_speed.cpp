#include <benchmark/benchmark.h>

#include "bench/benchmarks.hpp"
#include "common/text/format.hpp"
#include "host/analysis/blame/late_timeline.hpp"
#include "host/bench/program_runner.hpp"
#include "tests/support/scenarios.hpp"

namespace streamjam::bench {
namespace {

/// The time from the program's exit until its blame and timeline are ready.
void analyse_a_million_kernels(benchmark::State& state) {
  ProgramRunner runner(
      {.command = {"sh", "-c", text("echo | {} 8 0 125000", shell_word(STREAMJAM_LAUNCH_LOOP))},
       .profile = testing::h100()},
      {});
  while (state.KeepRunning()) {
    const auto began = Clock::now();
    const ProgramRun run = runner.run({}, ProgramRunner::Detail::traced);
    if (!run.rules || !run.gaps.empty())
      throw std::logic_error("the trace is not whole: " + join(run.gaps, "; "));
    const auto phase = blame::measured_phase(run.execution, blame::launches_in_start_up(run.execution));
    const auto found = blame::find_blame(run.execution, phase, *run.rules);
    benchmark::DoNotOptimize(blame::find_reliances(run.execution));
    benchmark::DoNotOptimize(blame::timeline_of(run.execution, phase, found, 20'000));
    state.SetIterationTime(seconds_of(Clock::now() - began - run.elapsed));
    state.counters = {{"kernels", static_cast<double>(run.execution.work.size())},
                      {"explained", found.explained_share()}};
  }
}

}  // namespace

void register_blame_speed() {
  benchmark::RegisterBenchmark("blame/million-kernels", analyse_a_million_kernels)
      ->Iterations(1)
      ->UseManualTime()
      ->Unit(benchmark::kSecond);
}

}  // namespace streamjam::bench
