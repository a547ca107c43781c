#include "device/inject/gpu/quick_clock.hpp"

namespace streamjam::inject {

[[gnu::noinline]] Stamp QuickClock::read_system_clock() {
  constexpr Stamp shortest_measurement = 2'000'000;
  constexpr Stamp longest_estimate = 50'000;
  constexpr std::uint64_t longest_reading = 1000;

  const std::uint64_t before = read_ticks();
  const Stamp stamp = stamp_now();
  const Reading reading{read_ticks(), stamp};
  valid_for_ = 0;
  // If the thread was interrupted, the ticks and the stamp do not belong together.
  if (reading.ticks == before || reading.ticks - before > longest_reading) return stamp;
  if (const Stamp measured = stamp - anchor_.stamp; measured >= shortest_measurement) {
    // An overflow, after minutes with no call, only gives a rate that differs from the last.
    const std::uint64_t rate =
        (measured << fraction_bits) / std::max<std::uint64_t>(reading.ticks - anchor_.ticks, 1);
    is_steady_ = std::max(rate, rate_) - std::min(rate, rate_) < rate / 2000;
    rate_ = rate;
    anchor_ = reading;
  }
  base_ = reading;
  if (is_steady_) valid_for_ = (longest_estimate << fraction_bits) / rate_;
  return stamp;
}

}  // namespace streamjam::inject
