#pragma once

#include <map>

#include "host/sweep/rate_meter.hpp"
#include "host/sweep/sweep.hpp"

namespace streamjam {

/// Measures one row, a pass at a time. The first pass gives every figure, and later ones refine the rates.
class Measurement {
 public:
  Measurement(const Settings& settings, const Workload& workload, const Job& job, const std::string& gpu);

  /// Returns false if it was interrupted, which leaves the row as the last pass did.
  bool take_pass(Sampler& sampler, Duration time);

  Row row;

 private:
  bool record(Sampler& sampler);
  void take_failure(Outcome outcome);
  /// Returns false if it was interrupted.
  bool sample_omissions(Sampler& sampler, Duration time);

  RateMeter meter_;
  std::map<Omitted, RateMeter> omissions_;
  /// In a round, by all processes together.
  std::uint64_t chains_;
  double kernels_ = 0;
  std::optional<Limitation> inferred_;
};

}  // namespace streamjam
