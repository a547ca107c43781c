#pragma once

#include "host/sweep/figures.hpp"
#include "host/sweep/mappings.hpp"
#include "host/sweep/sampler.hpp"

namespace streamjam {

/// Times one job in several passes. A job that is run as it was written counts as a single round.
class RateMeter {
 public:
  /// `job` has the workload's scenario, or one made from it.
  RateMeter(Job job, const Workload& workload)
      : job_(std::move(job)), processes_(workload.processes), has_rounds_(workload.chains > 0) {}

  // These return false, or nothing, if a run did not complete. See `failure`.

  /// Finds how many rounds make a sample long enough. Only the first call does anything.
  bool warm_up(Sampler& sampler);
  /// Takes at least two samples, and more while the noise is high and `time` has not passed.
  bool take_pass(Sampler& sampler, Duration time);
  /// Runs the plan that `recording_plan` returned.
  std::optional<Outcome> run(Sampler& sampler, const Plan& plan);

  /// A plan that keeps a timeline, and traces the user's functions.
  Plan recording_plan(std::uint64_t rounds);

  /// Needs a pass.
  [[nodiscard]] Estimate rounds_per_second() const { return Estimate(rates_); }
  [[nodiscard]] std::uint64_t rounds_in_a_sample() const { return rounds_; }
  [[nodiscard]] std::uint64_t processes() const { return processes_; }

  /// The run that did not complete.
  std::optional<Outcome> failure;

 private:
  enum class Purpose : std::uint8_t { checking, timing, recording };

  Plan plan_for(Purpose purpose, std::uint64_t rounds);

  Job job_;
  std::uint64_t processes_;
  bool has_rounds_;
  std::uint64_t rounds_ = 1;
  bool is_warm_ = false;
  std::vector<std::vector<double>> rates_;
};

}  // namespace streamjam
