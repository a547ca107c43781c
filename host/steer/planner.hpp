#pragma once

#include <deque>
#include <random>

#include "host/steer/aims.hpp"

namespace streamjam::steer {

/// Chooses the holds of each try. Each reason gets a share of the tries, and where it has more aims than
/// that, one try takes several.
class Planner {
 public:
  /// With `jitter` nothing is aimed: each try pauses at a random quarter of the places, for up to that long.
  Planner(std::uint64_t tries, std::uint64_t seed, std::optional<Duration> jitter)
      : tries_left_(tries), tries_(tries), jitter_(jitter), random_(seed) {}

  /// Takes the aims from a run. A place that only `holds` have brought out is aimed at together with them.
  void learn(std::vector<Aim> aims, const Holds& holds);
  /// Aims at a predicted cycle once more, if a hold was to begin at an arrival that never came.
  void make_up_for_late_holds(Aim aim, const std::vector<HoldOutcome>& outcomes);
  /// The first try has no holds.
  Aim next();

 private:
  Aim take_from(Reason reason, std::uint64_t tries);
  Aim at_random();

  std::uint64_t tries_left_;
  std::uint64_t tries_;
  std::optional<Duration> jitter_;
  std::mt19937_64 random_;
  std::map<Reason, std::deque<Holds>> waiting_;
  std::map<Reason, std::uint64_t> used_;
  std::set<std::string> known_;
  /// Every aim so far, and those of them that are a pause at one place.
  std::vector<Holds> all_;
  Holds pauses_;
};

}  // namespace streamjam::steer
