#pragma once

#include "common/journal/records.hpp"
#include "common/scenario/verdict.hpp"

namespace streamjam::blame {

/// Why work started later than its own thread's order allowed.
enum class Delay : std::uint8_t {
  legacy_stream,
  stream_order,
  queue_aliasing,
  implicit_sync,
  lazy_loading,
  blocking_copy,
  host_callback,
  launch_queue_full,
  launch_blocking,
  occupancy,
  resident_kernels,
  time_slicing,
  copies,
  gil,
  host_lock,
  host_sync,
  host_steps,
  driver_lock,
  launch_rate,
  unexplained,
};

/// What can also cause a hang has that cause's name. Most others are named as the limits of a scenario's row.
constexpr std::string_view name_of(Delay value) {
  switch (value) {
    case Delay::legacy_stream: return name_of(Cause::legacy_stream);
    case Delay::stream_order: return "stream-order";
    case Delay::queue_aliasing: return name_of(Cause::queue_aliasing);
    case Delay::implicit_sync: return name_of(Cause::implicit_sync);
    case Delay::lazy_loading: return name_of(Cause::lazy_loading);
    case Delay::blocking_copy: return name_of(Cause::blocking_copy);
    case Delay::host_callback: return name_of(Cause::host_callback);
    case Delay::launch_queue_full: return name_of(Cause::launch_queue_full);
    case Delay::launch_blocking: return name_of(Cause::launch_blocking);
    case Delay::occupancy: return name_of(Cause::occupancy);
    case Delay::resident_kernels: return "resident-kernels";
    case Delay::time_slicing: return "time-slicing";
    case Delay::copies: return "copies";
    case Delay::gil: return name_of(Cause::gil);
    case Delay::host_lock: return "host-lock";
    case Delay::host_sync: return "host-sync";
    case Delay::host_steps: return "host-steps";
    case Delay::driver_lock: return "driver-lock";
    case Delay::launch_rate: return "launch-rate";
    case Delay::unexplained: return "unexplained";
  }
  return {};
}

struct DelayRow {
  /// What the blamed line did.
  std::string_view reason;
  /// What to change, in C++ and in Python. The second is empty if it is the same.
  std::string_view fix;
  std::string_view python_fix;
  /// A change to the program can remove it without changing the kernels, so the gain can be estimated.
  bool is_removable = true;
};

DelayRow row_of(Delay delay);

/// A delay, and the site that is to blame for it.
struct Reason {
  Delay delay = Delay::unexplained;
  Index site = no_index;

  auto operator<=>(const Reason&) const = default;
};

/// The time that CUDA takes to start work once nothing holds it back, with room to spare.
inline constexpr Stamp usual_latency = 15'000;

}  // namespace streamjam::blame
