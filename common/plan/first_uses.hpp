#pragma once

#include <cstdint>
#include <vector>

#include "common/base/digest.hpp"
#include "common/plan/plan.hpp"

namespace streamjam {

/// Tracks what the driver has set up so far. A call that needs something new may block where an ordinary one
/// would not: a kernel's first launch, or the creation of a stream that outgrows the driver's pool.
class FirstUses {
 public:
  explicit FirstUses(const Plan& plan);

  /// Takes in the set-ups that have been added to the plan.
  void grow() { set_up_.resize(plan_->set_ups.size()); }

  /// Returns false if the caller can skip both call_of and note, as it can for a kernel that has run before.
  static bool concerns(const Op& op, std::uint64_t ordinal) {
    return op.kind == OpKind::create_stream || op.kind == OpKind::destroy_stream ||
           (ordinal == 1 && !op.kernel.set_ups.empty());
  }

  [[nodiscard]] Call call_of(const Op& op) const;
  [[nodiscard]] bool is_done(Index set_up) const { return set_up_[set_up]; }
  /// Call this once the op's call has taken effect.
  void note(const Op& op);

  void add_to(Digest& digest) const {
    digest.add_all(set_up_);
    digest.add(streams_, stream_pool_);
  }

 private:
  void add_stream();

  const Plan* plan_;
  std::vector<bool> set_up_;
  std::uint64_t streams_ = 0;
  std::uint64_t stream_pool_;
};

}  // namespace streamjam
