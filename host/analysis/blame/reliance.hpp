#pragma once

#include "host/analysis/blame/execution.hpp"

namespace streamjam::blame {

/// A place where only a shared stream, or the legacy stream's rule, made a call wait for unfinished work. The
/// trace does not show whether the two touch the same data.
struct Reliance {
  enum class Kind : std::uint8_t {
    /// One thread used the legacy stream and a blocking stream, with no event between them.
    legacy_order,
    /// A thread never waited for its work in a stream, and another thread then used that stream.
    legacy_hand_over,
    stream_hand_over,
  };

  Kind kind = Kind::legacy_order;
  Execution::Site earlier;
  Execution::Site later;
};

/// The first few of each kind. It needs the GPU's times.
std::vector<Reliance> find_reliances(const Execution& execution);

}  // namespace streamjam::blame
