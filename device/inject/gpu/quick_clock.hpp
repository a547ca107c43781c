#pragma once

#include "common/journal/records.hpp"

namespace streamjam::inject {

/// stamp_now() for one thread, at less cost. The system's clock waits for all earlier instructions to finish,
/// which twice for each launch is over 2% of one. This counts the processor's ticks from a recent reading of
/// it.
class QuickClock {
 public:
  /// Each stamp is later than the one before.
  Stamp now() {
    const std::uint64_t ticks = read_ticks() - base_.ticks;
    const Stamp stamp =
        ticks < valid_for_ ? base_.stamp + (ticks * rate_ >> fraction_bits) : read_system_clock();
    return latest_ = std::max(stamp, latest_ + 1);
  }

 private:
  static constexpr unsigned fraction_bits = 24;

  struct Reading {
    std::uint64_t ticks = 0;
    Stamp stamp = 0;
  };

  /// Where it does not advance, every stamp comes from the system's clock.
  static std::uint64_t read_ticks() {
#ifdef __x86_64__
    return __builtin_ia32_rdtsc();
#else
    return 0;
#endif
  }

  Stamp read_system_clock();

  Reading base_;
  /// In ticks. It is 0 unless the rate has been measured twice with the same result.
  std::uint64_t valid_for_ = 0;
  /// Nanoseconds for each tick, in fixed point.
  std::uint64_t rate_ = 0;
  Stamp latest_ = 0;
  /// Where the present measurement of the rate began.
  Reading anchor_;
  bool is_steady_ = false;
};

}  // namespace streamjam::inject
