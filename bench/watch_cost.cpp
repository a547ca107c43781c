#include <benchmark/benchmark.h>

#include <array>
#include <fstream>
#include <sstream>

#include "bench/benchmarks.hpp"
#include "host/process/descriptor.hpp"
#include "host/process/start_process.hpp"
#include "tests/support/scenarios.hpp"

namespace streamjam::bench {
namespace {

std::vector<std::string> launch_loop(std::int64_t threads, std::int64_t microseconds, std::int64_t launches) {
  return {STREAMJAM_LAUNCH_LOOP, std::to_string(threads), std::to_string(microseconds),
          std::to_string(launches / threads)};
}

/// A program of bench/watch, which stays alive between rounds.
class Loop {
 public:
  struct Round {
    double seconds = 0;
    double resident_mib = 0;
  };

  Loop(bool is_watched, std::vector<std::string> command) {
    if (is_watched) command.insert(command.begin(), {testing::launcher().program, "watch", "--kill", "--"});
    Pipe input = Pipe::create();
    Pipe output = Pipe::create();
    child_ = start_helper(
        {.command = command,
         .descriptors = {{STDIN_FILENO, input.read_end.get()}, {STDOUT_FILENO, output.write_end.get()}}});
    input_ = std::move(input.write_end);
    output_ = std::move(output.read_end);
  }
  ~Loop() { kill_and_reap(child_); }
  Loop(const Loop&) = delete;
  Loop& operator=(const Loop&) = delete;

  Round round() {
    std::string line;
    if (write(input_.get(), "\n", 1) == 1) {
      for (char letter = 0; read(output_.get(), &letter, 1) == 1 && letter != '\n';) line += letter;
    }
    Round round;
    std::istringstream(line) >> round.seconds >> round.resident_mib;
    if (round.seconds <= 0) throw std::runtime_error("the loop did not run");
    round.resident_mib /= 1024;
    return round;
  }

  /// Of the process that was started: for a watched loop, the watcher.
  [[nodiscard]] double own_resident_mib() const {
    double pages = 0;
    std::ifstream("/proc/" + std::to_string(child_) + "/statm") >> pages >> pages;
    return pages * static_cast<double>(sysconf(_SC_PAGESIZE)) / (1 << 20);
  }

 private:
  Descriptor input_{-1};
  Descriptor output_{-1};
  pid_t child_ = 0;
};

/// The seconds of each round.
struct Rounds {
  std::vector<double> unwatched;
  /// Unwatched over watched.
  std::vector<double> ratios;
};

/// Each iteration is a fresh pair of processes, since one process can be some percent faster than the next.
Rounds alternate(benchmark::State& state, const std::vector<std::string>& command, int rounds) {
  Rounds all;
  while (state.KeepRunning()) {
    std::array loops{Loop(false, command), Loop(true, command)};
    for (Loop& loop : loops) loop.round();
    std::array<double, 2> seconds{};
    for (int round = 0; round < rounds; ++round) {
      for (const int turn : {round % 2, 1 - (round % 2)}) seconds.at(turn) = loops.at(turn).round().seconds;
      all.ratios.push_back(seconds[0] / seconds[1]);
      all.unwatched.push_back(seconds[0]);
    }
    state.SetIterationTime(seconds[1]);
  }
  state.counters = {{"ratio", median(all.ratios)},
                    {"ratio_q1", quantile(all.ratios, 0.25)},
                    {"ratio_q3", quantile(all.ratios, 0.75)}};
  return all;
}

void of_launch_rate(benchmark::State& state) {
  const std::int64_t launches = state.range(1) == 0 ? 4'000 : 200;
  const Rounds rounds = alternate(state, launch_loop(state.range(0), state.range(1), launches), 21);
  state.counters["unwatched"] = static_cast<double>(launches) / median(rounds.unwatched);
}

void of_lock(benchmark::State& state) {
  const Rounds rounds = alternate(state, {STREAMJAM_LOCK_LOOP}, 7);
  state.counters["unwatched_ns"] = median(rounds.unwatched) * 1e9;
}

void of_resnet(benchmark::State& state) try {
  const Rounds rounds = alternate(state, {"python3", STREAMJAM_RESNET_LOOP}, 61);
  state.counters["unwatched"] = 1 / median(rounds.unwatched);
} catch (const std::exception&) {
  state.SkipWithError("this needs python3 with PyTorch");
}

void of_memory(benchmark::State& state) {
  while (state.KeepRunning()) {
    Loop loop(true, launch_loop(8, 0, 1'000'000));
    state.counters = {{"program_mib_1M", loop.round().resident_mib},
                      {"watcher_mib_1M", loop.own_resident_mib()}};
    for (int million = 2; million <= 10; ++million)
      state.counters["program_mib_10M"] = loop.round().resident_mib;
    state.counters["watcher_mib_10M"] = loop.own_resident_mib();
    state.counters["unwatched_mib"] = Loop(false, launch_loop(8, 0, 100'000)).round().resident_mib;
  }
}

}  // namespace

void register_watch_cost() {
  benchmark::RegisterBenchmark("watch/launch_rate", of_launch_rate)
      ->ArgNames({"threads", "us"})
      ->Args({1, 0})
      ->Args({8, 0})
      ->Args({1, 100})
      ->Iterations(7)
      ->UseManualTime()
      ->Unit(benchmark::kMillisecond);
  benchmark::RegisterBenchmark("watch/lock_rate", of_lock)->Iterations(7)->UseManualTime();
  benchmark::RegisterBenchmark("watch/resnet_rate", of_resnet)->Iterations(5)->UseManualTime();
  benchmark::RegisterBenchmark("watch/memory", of_memory)->Iterations(1)->Unit(benchmark::kSecond);
}

}  // namespace streamjam::bench
