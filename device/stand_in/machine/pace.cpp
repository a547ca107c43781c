#include "device/stand_in/machine/pace.hpp"

#include <cmath>

#include "common/base/digest.hpp"

namespace streamjam::stand_in {

double Pace::chance(std::uint64_t salt, std::uint64_t ordinal, std::uint64_t question) const {
  const std::array words{seed_, salt, ordinal, question};
  return std::ldexp(static_cast<double>(XXH3_64bits(words.data(), sizeof words) >> 11U), -53);
}

Duration Pace::between(Duration least, Duration most, std::uint64_t salt, std::uint64_t ordinal) const {
  if (seed_ == 0 || least == most) return most;
  // Races are mostly lost at the ends of a range, so a third of the choices are there.
  const double part = std::clamp((chance(salt, ordinal, 0) * 1.5) - 0.25, 0.0, 1.0);
  return least + std::chrono::duration_cast<Duration>((most - least) * part);
}

// A seed makes half the kinds of work slow. Their first few pieces are all delayed, and later ones ever more
// seldom, so that a loop of a million launches has about fifty delays.
Duration Pace::delay(std::uint64_t salt, std::uint64_t ordinal) {
  constexpr double always_delayed = 4;
  constexpr std::chrono::microseconds shortest(20);
  constexpr double longest_over_shortest = 1000;
  if (seed_ == 0 || delay_left_ <= Duration::zero() || chance(salt, 0, 0) < 0.5 ||
      chance(salt, ordinal, 1) * static_cast<double>(ordinal) >= always_delayed)
    return {};
  const auto chosen = std::chrono::duration_cast<Duration>(
      shortest * std::pow(longest_over_shortest, chance(salt, ordinal, 2)));
  delay_left_ -= chosen;
  return chosen;
}

Index Pace::choose(Index options) {
  return static_cast<Index>(chance(0, ++choices_, 3) * static_cast<double>(options));
}

}  // namespace streamjam::stand_in
