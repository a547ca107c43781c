#pragma once

#include <algorithm>
#include <vector>

namespace streamjam::bench {

/// The harness's kernels a second, beside a bare CUDA loop's.
void register_launch_rates();
/// How soon hangs are named, and that healthy runs on a loaded machine are left alone.
void register_watchdog_targets();
/// What `watch` costs a plain CUDA program.
void register_watch_cost();
/// How long `bench` takes to analyse a million kernels of a program.
void register_blame_speed();

inline double quantile(std::vector<double> samples, double share) {
  std::ranges::sort(samples);
  return samples.at(static_cast<std::size_t>(share * static_cast<double>(samples.size() - 1)));
}

inline double median(const std::vector<double>& samples) {
  return quantile(samples, 0.5);
}

}  // namespace streamjam::bench
