#include "host/sweep/rate_meter.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "common/base/limits.hpp"

namespace streamjam {

using namespace std::chrono_literals;

Plan RateMeter::plan_for(Purpose purpose, std::uint64_t rounds) {
  constexpr std::uint64_t all_spans = 1U << 20U;
  if (has_rounds_) job_.scenario.set_param(rounds_param, std::to_string(rounds));
  job_.is_timed = purpose == Purpose::timing;
  job_.spans_kept = purpose == Purpose::recording ? all_spans : 0;
  job_.functions = purpose == Purpose::recording ? Functions::traced : Functions::bare;
  return plan_of(job_);
}

Plan RateMeter::recording_plan(std::uint64_t rounds) {
  return plan_for(Purpose::recording, rounds);
}

std::optional<Outcome> RateMeter::run(Sampler& sampler, const Plan& plan) {
  Outcome outcome = sampler.run(job_, plan, processes_);
  if (outcome.finding.verdict == Verdict::completes) return outcome;
  failure = std::move(outcome);
  return std::nullopt;
}

/// With several processes, a sample must give each of them a few time slices on the GPU.
bool RateMeter::warm_up(Sampler& sampler) {
  if (std::exchange(is_warm_, true)) return true;
  const double wanted = seconds_of(std::max<Duration>(20ms, 4ms * processes_));
  for (int runs = 0; runs < 4; ++runs) {
    // In the first run all kernels report their progress, so that a hang gets its full diagnosis.
    const auto outcome = run(sampler, plan_for(runs == 0 ? Purpose::checking : Purpose::timing, rounds_));
    if (!outcome || !has_rounds_) return outcome.has_value();
    const double short_by = wanted / seconds_of(outcome->elapsed);
    rounds_ = std::min(static_cast<std::uint64_t>(std::ceil(static_cast<double>(rounds_) * short_by)),
                       limits::repeat);
    // Empty kernels save too little to matter in a round that is long enough by itself.
    if (short_by < (runs == 0 ? 1 : 4)) break;
  }
  return true;
}

bool RateMeter::take_pass(Sampler& sampler, Duration time) {
  constexpr double small_noise = 0.02;
  const Plan plan = plan_for(Purpose::timing, rounds_);
  auto& rates = rates_.emplace_back();
  for (const auto until = Clock::now() + time;
       rates.size() < 2 || (Estimate(rates_).noise > small_noise && Clock::now() < until);) {
    const auto outcome = run(sampler, plan);
    if (!outcome) return false;
    rates.push_back(static_cast<double>(rounds_) / seconds_of(outcome->elapsed));
  }
  return true;
}

}  // namespace streamjam
