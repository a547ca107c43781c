#pragma once

#include <optional>
#include <set>

#include "common/base/index.hpp"
#include "host/steer/place.hpp"

namespace streamjam::steer {

/// A pause that `run` puts into the program. docs/provoking.md describes it.
struct Hold {
  /// No hold has a longer bound, or a larger budget.
  static constexpr Duration longest = std::chrono::seconds(5);
  /// No two runs are quite alike, so a hold begins this many arrivals before the one that it is meant for.
  static constexpr std::uint64_t margin = 3;

  struct Point {
    Place place;
    /// Who was seen there, such as "thread main". It is only for reports.
    std::string who;
    /// A thread counts as being there only if it holds this many locks.
    std::uint32_t least_locks = 0;
    /// Only in a replay: the lines that this call and those like it had in their function, when it was saved.
    std::optional<std::set<int>> lines_alike;

    bool operator==(const Point& other) const { return place == other.place; }
  };

  Point at;
  /// It ends when another thread comes here. If unset, it lasts for its whole bound.
  std::optional<Point> until;
  /// How many arrivals it lets pass first.
  std::uint64_t skips = 0;
  Duration bound{};
  /// These two are as in a Steering::Hold.
  bool lingers = false;
  bool holds_what_starts = false;

  bool operator==(const Hold&) const = default;

  /// It holds again at each later arrival, until it has held for this long in all.
  [[nodiscard]] Duration budget() const {
    return std::clamp<Duration>(3 * bound, until ? std::chrono::seconds(1) : Duration::zero(), longest);
  }
};

using Holds = std::vector<Hold>;

/// What became of a hold in one run.
struct HoldOutcome {
  /// How often it held, and how often the other thread came in time.
  std::uint32_t times = 0;
  std::uint32_t meetings = 0;
  /// How often a thread came to its place, held or not.
  std::uint64_t arrivals = 0;
};

/// If the run had fewer arrivals than the hold lets pass, makes it begin early enough for such a run, and
/// returns true.
bool begin_in_time(Hold& hold, HoldOutcome outcome);

/// Such as "hold thread trim before cudaFree at pool.cpp:88 in trim, until a callback reaches ...".
std::string in_words(const Hold& hold);

}  // namespace streamjam::steer
