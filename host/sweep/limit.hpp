#pragma once

#include <string>

#include "host/sweep/figures.hpp"

namespace streamjam {

/// What keeps a row from going faster.
enum class Limit : std::uint8_t {
  launch_rate,
  driver_lock,
  legacy_stream,
  stream_order,
  hardware_queues,
  resident_kernels,
  occupancy,
  copies,
  time_slicing,
  kernel_time,
  host_steps,
};
template <>
inline constexpr auto enum_names<Limit> =
    spellings("launch-rate", "driver-lock", "legacy-stream", "stream-order", "hardware-queues",
              "resident-kernels", "occupancy", "copies", "time-slicing", "kernel-time", "host-steps");

struct Limitation {
  Limit limit = Limit::kernel_time;
  /// The figures that show it, as a phrase.
  std::string evidence;
};

/// `plan` is that of each of the processes, and `seconds` is how long it took them.
Limitation limit_of(const Plan& plan, std::uint64_t processes, double seconds, const RunFigures& figures);

/// What would get past it, as a sentence.
std::string_view way_past(Limit limit);

}  // namespace streamjam
