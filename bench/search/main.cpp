// `streamjam check` beside SPIN, on the same programs, and alone on services. It needs no GPU.

#include <benchmark/benchmark.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include <filesystem>
#include <map>
#include <set>

#include "bench/benchmarks.hpp"
#include "common/text/format.hpp"
#include "host/process/start_process.hpp"
#include "host/validate/generator.hpp"
#include "tests/support/scenarios.hpp"

namespace streamjam::bench {
namespace {

namespace fs = std::filesystem;

/// The median seconds of a shell command, which must succeed.
double seconds_for(const std::string& command, int runs) {
  std::vector<double> seconds;
  for (int run = 0; run < runs; ++run) {
    const auto began = Clock::now();
    if (wait_for_process(start_helper({.command = {"/bin/sh", "-c", command}})) != 0)
      throw std::runtime_error("this failed: " + command);
    seconds.push_back(seconds_of(Clock::now() - began));
  }
  return median(seconds);
}

std::string source(std::string_view name) {
  return shell_word(text("{}/{}", STREAMJAM_SEARCH_SOURCES, name));
}

/// It exits 0 only with the verdict that the scenario expects.
std::string check_command(std::string_view scenario, std::int64_t size) {
  return text("{} check {} --set n={} >/dev/null", shell_word(testing::launcher().program),
              source(text("{}.yaml", scenario)), size);
}

double seconds_to_check(std::string_view scenario, std::int64_t size) {
  return seconds_for(check_command(scenario, size), 9);
}

void beside_spin(benchmark::State& state, const std::string& family, bool is_broken) {
  const fs::path folder = fs::current_path() / "spin-verifier";
  const auto in_folder = text("cd {} && ", shell_word(folder.string()));
  const auto size = state.range(0);
  while (state.KeepRunning()) {
    fs::create_directories(folder);
    const double ours = seconds_to_check(text("{}{}", family, is_broken ? "-broken" : ""), size);
    const double compiling =
        seconds_for(in_folder + text("spin -a -DN={} {} {} >/dev/null && gcc -O2 -w -DSAFETY -DNOFAIR "
                                     "-DVECTORSZ=2048 -o pan pan.c",
                                     size, is_broken ? "-DBROKEN" : "", source(text("{}.pml", family))),
                    1);
    const double verifying = seconds_for(in_folder + text("./pan -n -m100000 >out; grep -q 'errors: {}' out "
                                                          "&& ! grep -q 'too small\\|out of memory' out",
                                                          is_broken ? 1 : 0),
                                         3);
    fs::remove_all(folder);
    state.SetIterationTime(ours);
    state.counters = {{"spin_s", verifying},
                      {"spin_with_cc_s", verifying + compiling},
                      {"ratio", verifying / ours},
                      {"ratio_with_cc", (verifying + compiling) / ours}};
  }
}

void alone(benchmark::State& state, const std::string& scenario) {
  while (state.KeepRunning()) state.SetIterationTime(seconds_to_check(scenario, state.range(0)));
}

/// The peak memory of one `check`, in MiB.
double memory_to_check(std::string_view scenario, std::int64_t size) {
  const pid_t child = start_helper({.command = {"/bin/sh", "-c", check_command(scenario, size)}});
  rusage usage{};
  wait4(child, nullptr, 0, &usage);
  // NOLINTNEXTLINE(cppcoreguidelines-pro-type-union-access): glibc declares the field in a union.
  return static_cast<double>(usage.ru_maxrss) / 1024;
}

void service(benchmark::State& state, const std::string& scenario) {
  alone(state, scenario);
  state.counters = {{"peak_MiB", memory_to_check(scenario, state.range(0))}};
}

/// Counts the verdicts of a thousand generated scenarios, each with the default budget.
void generated(benchmark::State& state, Family family) {
  constexpr std::uint64_t count = 1000;
  const auto first_seed = static_cast<std::uint64_t>(state.range(0));
  while (state.KeepRunning()) {
    const auto began = Clock::now();
    std::string undecided;
    for (auto seed = first_seed; seed < first_seed + count; ++seed) {
      const Plan plan = testing::plan_of(generate_scenario(seed, family));
      const Verdict verdict = explore_schedules(plan, {.aim = ExploreOptions::Aim::verdict}).finding.verdict;
      state.counters[std::string(name_of(verdict))].value += 1;
      if (verdict == Verdict::inconclusive) undecided += text(" {}", seed);
    }
    if (!undecided.empty()) state.SetLabel("undecided seeds:" + undecided);
    state.SetIterationTime(seconds_of(Clock::now() - began));
  }
}

void register_all() {
  const auto at_sizes = [](auto* registered, const std::vector<std::int64_t>& sizes) {
    registered->Iterations(1)->UseManualTime()->Unit(benchmark::kMillisecond);
    for (const auto size : sizes) registered->Arg(size);
  };
  for (const auto& [family, sizes] :
       std::map<std::string, std::vector<std::int64_t>>{{"lock", {5, 6, 7}},
                                                        {"pool", {4, 5, 6}},
                                                        {"frames", {3, 4, 5}},
                                                        {"ring", {8}},
                                                        {"callbacks", {4, 5, 6}}}) {
    at_sizes(benchmark::RegisterBenchmark(family.c_str(), beside_spin, family, false), sizes);
    at_sizes(benchmark::RegisterBenchmark((family + "-broken").c_str(), beside_spin, family, true),
             {sizes.back()});
  }
  at_sizes(benchmark::RegisterBenchmark("chains", alone, "chains"), {16, 256});
  std::set<std::string> services;
  for (const auto& file : fs::directory_iterator(STREAMJAM_SEARCH_SOURCES "/services"))
    services.insert("services/" + file.path().stem().string());
  for (const auto& name : services)
    at_sizes(benchmark::RegisterBenchmark(name.c_str(), service, name), {16, 64});
  at_sizes(benchmark::RegisterBenchmark("generated/services", generated, Family::services),
           {6'000'000, 6'001'000, 6'002'000, 6'003'000, 6'004'000});
  at_sizes(benchmark::RegisterBenchmark("generated/small", generated, Family::small_scenarios), {5'000'000});
}

}  // namespace
}  // namespace streamjam::bench

int main(int count, char** arguments) {
  benchmark::Initialize(&count, arguments);
  if (benchmark::ReportUnrecognizedArguments(count, arguments)) return 2;
  streamjam::bench::register_all();
  benchmark::RunSpecifiedBenchmarks();
  benchmark::Shutdown();
  return 0;
}
