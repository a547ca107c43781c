#pragma once

#include "host/analysis/blame/ledger.hpp"

namespace streamjam::blame {

/// The times at which a load was at or over a limit.
class Periods {
 public:
  struct Load {
    Interval time;
    double amount = 1;
  };

  Periods() = default;
  Periods(const std::vector<Load>& loads, double limit);

  [[nodiscard]] Stamp time_within(Interval interval) const {
    return interval.length() == 0 ? 0 : time_before(interval.end) - time_before(interval.begin);
  }

 private:
  [[nodiscard]] Stamp time_before(Stamp moment) const;

  std::vector<Interval> periods_;
  /// The length of all the periods before each.
  std::vector<Stamp> earlier_;
};

}  // namespace streamjam::blame
