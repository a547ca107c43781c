#pragma once

#include <cstdint>

#include "common/index.hpp"
#include "common/text/enum_names.hpp"

namespace streamjam {

/// One event of a schedule, or several alike in a row.
struct Cue {
  enum class Event : std::uint8_t {
    // Of a thread's or a callback's step: all of it at once, or its two halves.
    runs,
    blocks,
    returns,
    // Of work in a stream. A wave is the blocks on the SMs, of a grid that has more to come.
    starts,
    wave_ends,
    ends,
  };

  Event event = Event::runs;
  Index op = no_index;
  std::uint64_t times = 1;
  /// For a wave: how many of the grid's blocks have then ended.
  std::uint64_t blocks = 0;

  [[nodiscard]] bool is_of_step() const { return event <= Event::returns; }
};
template <>
inline constexpr auto enum_names<Cue::Event> =
    spellings("runs", "blocks", "returns", "starts", "wave-ends", "ends");

}  // namespace streamjam
