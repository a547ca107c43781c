#pragma once

#include <functional>

#include "common/scenario/scenario.hpp"

namespace streamjam {

struct Shrunk {
  Scenario scenario;
  /// No one edit makes it smaller and keeps what was wanted. False if the shrinking was stopped first.
  bool is_smallest = false;
};

/// Takes out threads, steps and options, and lowers numbers, for as long as `still_shows` holds. That may
/// throw InputError for a scenario that an edit has broken. The result has no `expect`.
Shrunk shrink(Scenario scenario, const std::function<bool(const Scenario&)>& still_shows,
              const std::function<bool()>& may_go_on);

}  // namespace streamjam
