#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <limits>

#include "common/journal/records.hpp"

namespace streamjam::watched {

/// A place in one of the trace's tables.
using Id = std::uint32_t;
inline constexpr Id no_id = std::numeric_limits<Id>::max();

/// A string, as its offset in Trace::text. 0 is the empty one.
using Text = std::uint32_t;

/// `count` may run past the size, by the records that found no room.
template <typename Record, std::size_t Size>
struct Table {
  std::uint32_t count;
  std::array<Record, Size> records;

  [[nodiscard]] Id size() const { return std::min<Id>(load(count), Size); }
  /// The first of `amount` new records in a row, or no_id.
  Id add(std::uint32_t amount = 1) {
    if (load(count) >= Size) return no_id;
    const Id first = std::atomic_ref(count).fetch_add(amount);
    return first + amount <= Size ? first : no_id;
  }
};

}  // namespace streamjam::watched
