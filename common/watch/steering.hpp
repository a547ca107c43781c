#pragma once

#include "common/watch/table.hpp"

namespace streamjam::watched {

/// The variable that gives the path of a Steering. Without it, nothing is ever held back.
inline constexpr const char* steering_variable = "STREAMJAM_STEERING";

/// The holds of one try. `run` writes them, and all processes of the command share this memory.
struct Steering {
  static constexpr std::size_t most_holds = 16;
  static constexpr std::size_t most_points = 2 * most_holds;
  /// How long a hold that lingers gives the other thread to get inside its call.
  static constexpr Duration linger_time = std::chrono::milliseconds(20);

  /// A place in the program, which any number of stacks may lead to.
  struct Point {
    /// A thread with fewer locks is neither held nor waited for. This tells apart two locks on one line.
    std::uint32_t least_locks;
    /// With any number of locks, and with enough.
    std::uint64_t all_arrivals;
    std::uint64_t arrivals;
    /// How many threads are being held here.
    std::uint32_t waiting;
  };

  struct Match {
    /// That of a site.
    std::uint64_t fingerprint;
    Id point;
  };

  struct Hold {
    Id at;
    /// It ends once another thread is at this point. With no_id it lasts for its whole bound.
    Id until;
    /// It lets this many arrivals pass first.
    std::uint64_t skips;
    /// In nanoseconds: the longest that it holds at one arrival, and at all of them together.
    std::uint64_t bound;
    std::uint64_t budget;
    /// It goes on for linger_time after the other thread has come.
    bool lingers;
    /// It holds the thread or the work that the call starts, and not the caller.
    bool holds_what_starts;

    // The processes write the rest.
    std::uint64_t spent;
    /// How often it has held, and how often the other thread came in time.
    std::uint32_t times;
    std::uint32_t meetings;
  };

  Table<Hold, most_holds> holds;
  std::array<Point, most_points> points;
  /// Sorted by fingerprint.
  Table<Match, 16384> matches;
  /// The latest moment at which anything was being held.
  Stamp held_at;
};

}  // namespace streamjam::watched
