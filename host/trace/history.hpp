#pragma once

#include <deque>
#include <vector>

#include "common/watch/trace.hpp"

namespace streamjam::watched {

/// Whether a value that was read from a trace is one of its enum's.
template <typename Enum>
bool is_named(Enum value) {
  return static_cast<std::size_t>(value) < enum_names<Enum>.size();
}

/// The events of one process, in the order in which their steps ended.
struct History {
  std::deque<Event> events;
  /// How many the process could not write, because they were not read in time.
  std::uint64_t lost = 0;
  /// How many of the oldest were dropped to keep within the limit.
  std::uint64_t dropped = 0;

  /// Moves the ring's events here, and keeps the last `most`. An event that makes no sense counts as lost, so
  /// each one's thread is in the trace. Its other Ids may be out of range.
  void drain(Trace& trace, std::size_t most);

 private:
  std::uint64_t read_ = 0;
  std::uint64_t senseless_ = 0;
};

/// The dependencies that have been written in full. The others, and those that make no sense, have no time.
/// Each Id of a dependency is no_id or an earlier one's.
std::vector<Dependency> read_dependencies(const Trace& trace);

}  // namespace streamjam::watched
