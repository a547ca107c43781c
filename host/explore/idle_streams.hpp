#pragma once

#include <vector>

#include "host/explore/nesting.hpp"
#include "host/explore/precedence.hpp"

namespace streamjam::explore {

/// Proves that a step always finds its stream idle, because all earlier work there has ended.
class IdleStreams {
 public:
  /// If `is_on` is false, nothing is ever proved.
  IdleStreams(const Plan& plan, bool is_on);

  /// `step` is a thread's step that queues work. False means "not proved".
  bool is_idle_at(const Op& step);

 private:
  Nesting nesting_;
  Precedence precedence_;
  /// By stream, the threads' steps that queue work there. A record passes by itself, and is left out.
  std::vector<std::vector<const Op*>> work_;
};

}  // namespace streamjam::explore
