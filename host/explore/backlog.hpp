#pragma once

#include <array>
#include <set>
#include <vector>

#include "host/explore/precedence.hpp"

namespace streamjam::explore {

/// Bounds how much work can be pending at once.
class Backlog {
 public:
  Backlog(const Plan& plan, Precedence& precedence);

  /// Where a call could find no room to queue more.
  struct Fillable {
    /// Something that streams share: a hardware queue, or the memory that stages copies.
    bool in_any_stream = false;
    /// The streams that could fill a hardware queue of their own, and those that could reach the limit on
    /// callbacks. Either holds up only the launches and copies of that stream.
    std::set<Index> by_launches;
    std::set<Index> by_callbacks;

    [[nodiscard]] bool anywhere() const {
      return in_any_stream || !by_launches.empty() || !by_callbacks.empty();
    }
    bool operator==(const Fillable&) const = default;
  };

  /// What the work of the marked ops alone could fill.
  [[nodiscard]] Fillable fillable_by(const std::vector<bool>& is_marked) const;
  [[nodiscard]] bool may_fill_a_queue(const std::vector<bool>& is_marked) const {
    return fillable_by(is_marked).anywhere();
  }

 private:
  const Plan& plan_;
  /// By op: the most executions of it that can be pending, counting one whose call has only begun.
  std::vector<std::uint64_t> most_pending_;
  /// By kind of hardware queue: more streams use that kind than there are queues.
  std::array<bool, queue_kinds> is_shared_{};
};

}  // namespace streamjam::explore
