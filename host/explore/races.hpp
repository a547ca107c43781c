#pragma once

#include <string>
#include <vector>

#include "host/explore/precedence.hpp"

namespace streamjam::explore {

/// Lists the errors that may happen in some schedules and not in others. Each is assumed possible unless the
/// plan rules it out.
struct Races {
  Races(const Plan& plan, Precedence& precedence);

  /// For each buffer, whether the order of kernels in different lanes may decide what a read sees.
  std::vector<bool> reads;
  /// A kernel may use stream-ordered memory before a stream has allocated it, or after one has freed it.
  bool stream_ordered_memory = false;
  /// One of the races in words, or nothing if there is none. Besides the two above, a thread may use a stream
  /// or a buffer that another creates or destroys.
  std::string example;
};

}  // namespace streamjam::explore
