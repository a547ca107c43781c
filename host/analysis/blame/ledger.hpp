#pragma once

#include <algorithm>
#include <vector>

#include "host/analysis/blame/delay.hpp"

namespace streamjam::blame {

/// The time by which one piece of work was late, split by reason.
class Ledger {
 public:
  struct Charge {
    Reason reason;
    Stamp time = 0;
    /// It held up the thread, and so all the thread's later work in any stream.
    bool is_on_host = false;
  };

  void charge(Reason reason, Stamp time, bool is_on_host) {
    if (time == 0) return;
    const auto same = std::ranges::find_if(charges_, [&](const Charge& other) {
      return other.reason == reason && other.is_on_host == is_on_host;
    });
    if (same == charges_.end()) {
      charges_.push_back({reason, time, is_on_host});
    } else {
      same->time += time;
    }
  }
  void clear() { charges_.clear(); }
  [[nodiscard]] const std::vector<Charge>& charges() const { return charges_; }

 private:
  std::vector<Charge> charges_;
};

struct Interval {
  Stamp begin = 0;
  Stamp end = 0;

  [[nodiscard]] Stamp length() const { return end > begin ? end - begin : 0; }
  [[nodiscard]] Interval within(Interval other) const {
    return {std::max(begin, other.begin), std::min(end, other.end)};
  }
};

}  // namespace streamjam::blame
