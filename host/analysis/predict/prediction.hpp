#pragma once

#include <string>
#include <vector>

#include "common/scenario/verdict.hpp"
#include "common/watch/table.hpp"
#include "host/symbols/location.hpp"

namespace streamjam {

/// A deadlock that did not happen, but that another order of the same steps would give.
struct Prediction {
  /// One thread's part. What it waits for, the next one keeps back.
  struct Part {
    /// Such as "thread main" or "callback release".
    std::string who;
    /// Such as "takes mutex pool", and where it does, if that is known.
    std::string first;
    watched::Location first_at;
    /// Such as "waits for mutex pool".
    std::string then;
    watched::Location then_at;
    /// The site of the latter.
    watched::Id site = watched::no_id;
  };

  std::vector<Part> parts;
  std::vector<Cause> causes;
  std::string fix;
  /// As for a Cycle.
  bool is_doubtful = false;
};

struct Predictions {
  /// One for each set of lines.
  std::vector<Prediction> found;
  /// Every dependency had room in the trace, and every cycle among them was looked at.
  bool is_complete = true;
};

}  // namespace streamjam
