#pragma once

#include <vector>

#include "host/explore/precedence.hpp"

namespace streamjam::explore {

/// Bounds how much work can be pending at once.
class Backlog {
 public:
  Backlog(const Plan& plan, Precedence& precedence);

  /// Whether the work of the marked ops alone could leave a call with no room to queue more.
  [[nodiscard]] bool may_fill_a_queue(const std::vector<bool>& is_marked) const;

 private:
  const Plan& plan_;
  /// By op: the most executions of it that can be pending, counting one whose call has only begun.
  std::vector<std::uint64_t> most_pending_;
};

}  // namespace streamjam::explore
