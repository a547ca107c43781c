#pragma once

#include <string>

#include "host/sweep/figures.hpp"
#include "host/sweep/omissions.hpp"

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
  callbacks,
};

constexpr std::string_view name_of(Limit value) {
  switch (value) {
    case Limit::launch_rate: return "launch-rate";
    case Limit::driver_lock: return "driver-lock";
    case Limit::legacy_stream: return "legacy-stream";
    case Limit::stream_order: return "stream-order";
    case Limit::hardware_queues: return "hardware-queues";
    case Limit::resident_kernels: return "resident-kernels";
    case Limit::occupancy: return "occupancy";
    case Limit::copies: return "copies";
    case Limit::time_slicing: return "time-slicing";
    case Limit::kernel_time: return "kernel-time";
    case Limit::host_steps: return "host-steps";
    case Limit::callbacks: return "callbacks";
  }
  return {};
}

struct Limitation {
  Limit limit = Limit::kernel_time;
  /// The figures that show it, as a phrase.
  std::string evidence;
  /// The row was much faster with the limit taken away. Otherwise the limit is inferred from its figures.
  bool is_measured = false;
};

/// Infers a row's limit. Each of the processes ran `plan`, and together they took `seconds`. If an omission
/// measures what the copies cost, they are not guessed to be the limit.
Limitation limit_of(const Plan& plan, std::uint64_t processes, double seconds, const RunFigures& figures,
                    bool are_copies_measured);

/// Corrects an inferred limit by what the row's omissions measured.
Limitation with_omissions(const Limitation& inferred, const std::vector<Omission>& omissions);

/// A phrase such as "without its copies it ran 1.06 times as fast".
std::string in_words(const Omission& omission);

/// What usually gets past the limit, as a sentence that starts in lower case. Nothing has measured it.
std::string_view way_past(Limit limit);

}  // namespace streamjam
