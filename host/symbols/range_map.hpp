#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

namespace streamjam::watched {

/// Finds what holds an address. The ranges may overlap.
template <typename Value>
class RangeMap {
 public:
  struct Range {
    std::uint64_t start = 0;
    std::uint64_t end = 0;
    Value value;
  };

  RangeMap() = default;
  explicit RangeMap(std::vector<Range> ranges) : ranges_(std::move(ranges)) {
    std::ranges::sort(ranges_, [](const Range& one, const Range& other) { return one.start < other.start; });
    furthest_end_.reserve(ranges_.size());
    std::uint64_t furthest = 0;
    for (const Range& range : ranges_) furthest_end_.push_back(furthest = std::max(furthest, range.end));
  }

  /// The ranges that hold the address, beginning with the one that starts nearest to it.
  [[nodiscard]] std::vector<Range> holding(std::uint64_t address) const {
    std::vector<Range> found;
    auto after = std::ranges::upper_bound(ranges_, address, {}, &Range::start) - ranges_.begin();
    for (; after > 0 && furthest_end_[after - 1] > address; --after) {
      if (ranges_[after - 1].end > address) found.push_back(ranges_[after - 1]);
    }
    return found;
  }

 private:
  std::vector<Range> ranges_;
  /// For each range, the furthest end of it and of those before it.
  std::vector<std::uint64_t> furthest_end_;
};

}  // namespace streamjam::watched
