#include "host/analysis/blame/periods.hpp"

namespace streamjam::blame {

Periods::Periods(const std::vector<Load>& loads, double limit) {
  std::vector<std::pair<Stamp, double>> changes;
  changes.reserve(2 * loads.size());
  for (const auto& [time, amount] : loads) {
    if (time.length() > 0) changes.insert(changes.end(), {{time.begin, amount}, {time.end, -amount}});
  }
  std::ranges::stable_sort(changes, {}, &std::pair<Stamp, double>::first);
  double load = 0;
  Stamp total = 0;
  for (Index index = 0; index + 1 < changes.size(); ++index) {
    load += changes[index].second;
    if (load < limit) continue;
    const Interval period{changes[index].first, changes[index + 1].first};
    if (periods_.empty() || periods_.back().end != period.begin) {
      periods_.push_back(period);
      earlier_.push_back(total);
    }
    periods_.back().end = period.end;
    total += period.length();
  }
}

Stamp Periods::time_before(Stamp moment) const {
  const auto count =
      static_cast<Index>(std::ranges::upper_bound(periods_, moment, {}, &Interval::begin) - periods_.begin());
  return count == 0 ? 0 : earlier_[count - 1] + periods_[count - 1].within({0, moment}).length();
}

}  // namespace streamjam::blame
