#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <vector>

#include "common/scenario/verdict.hpp"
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
    /// The function that was hooked there, and how many locks the thread holds by then, besides the GIL.
    std::string hooked;
    std::uint32_t locks = 0;
  };

  std::vector<Part> parts;
  std::vector<Cause> causes;
  std::string fix;
  /// As for a Cycle.
  bool is_doubtful = false;

  /// Where its threads would wait. Predictions that have the same lines count as one.
  [[nodiscard]] std::multiset<StackFrame> lines() const {
    std::multiset<StackFrame> all;
    for (const Part& part : parts) all.insert({part.then_at.function, part.then_at.file, part.then_at.line});
    return all;
  }
};

struct Predictions {
  /// One for each set of lines.
  std::vector<Prediction> found;
  /// Every dependency had room in the trace, and every cycle among them was looked at.
  bool is_complete = true;
};

}  // namespace streamjam
