#pragma once

#include <cstdint>

#include "common/base/index.hpp"

namespace streamjam::stand_in {

/// Chooses how long work takes. Each choice depends on the seed and on what is asked, and not on the order in
/// which threads happen to ask, so that a seed gives the same times again.
class Pace {
 public:
  /// With a seed of 0, no work is delayed, and a range gives its longest time. `run` takes its timeouts from
  /// such a run.
  explicit Pace(std::uint64_t seed = 0) : seed_(seed) {}

  /// `salt` stands for a kind of work, such as one kernel, and `ordinal` counts the work of that kind from 1.
  [[nodiscard]] Duration between(Duration least, Duration most, std::uint64_t salt,
                                 std::uint64_t ordinal) const;
  /// How much longer than usual work takes, when nobody has said how long it takes. It is mostly zero.
  Duration delay(std::uint64_t salt, std::uint64_t ordinal);
  /// A number below `options`.
  Index choose(Index options);

 private:
  /// From 0 up to 1.
  [[nodiscard]] double chance(std::uint64_t salt, std::uint64_t ordinal, std::uint64_t question) const;

  std::uint64_t seed_;
  std::uint64_t choices_ = 0;
  /// However long a program is, its work is delayed by no more than this in all.
  Duration delay_left_ = std::chrono::milliseconds(500);
};

}  // namespace streamjam::stand_in
