#include <benchmark/benchmark.h>

#include <iostream>

#include "bench/benchmarks.hpp"
#include "tests/support/scenarios.hpp"

int main(int count, char** arguments) {
  using namespace streamjam;
  benchmark::Initialize(&count, arguments);
  if (benchmark::ReportUnrecognizedArguments(count, arguments)) return 2;
  const GpuReport gpu = find_gpu_in_child(testing::launcher(), 0);
  if (gpu.status != GpuReport::Status::found) {
    std::cerr << "The benchmarks need a GPU: " << gpu.words.data() << ".\n";
    return 3;
  }
  benchmark::AddCustomContext("gpu", gpu.words.data());
  // First, so that their runs share the GPU with no context of this process.
  bench::register_watchdog_targets();
  bench::register_watch_cost();
  bench::register_launch_rates();
  // Last, since it takes over this process's signals and children.
  bench::register_blame_speed();
  benchmark::RunSpecifiedBenchmarks();
  benchmark::Shutdown();
  return 0;
}
