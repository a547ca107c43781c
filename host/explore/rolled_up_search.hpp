#pragma once

#include <memory>

#include "host/explore/folded_search.hpp"

namespace streamjam::explore {

/// Turns steps that were written out into loops, and searches with those folded. It only looks for a proof
/// that every schedule completes, and gives up at the first failure. The other searches find that failure in
/// the user's own steps.
class RolledUpSearch final : public Search {
 public:
  RolledUpSearch(const Plan& plan, Semantics semantics, std::uint64_t memory_budget,
                 std::uint64_t longest_unfolded = FoldedSearch::usual_longest_unfolded);

  /// Never returns a schedule.
  std::optional<Schedule> step() override;
  [[nodiscard]] bool can_go_on() const override { return folded_ && folded_->can_go_on(); }

  [[nodiscard]] bool proves_that_all_complete() const {
    return folded_ && folded_->proves_that_all_complete();
  }
  [[nodiscard]] std::uint64_t states() const { return folded_ ? folded_->states() : 0; }

 private:
  std::optional<Plan> rolled_;
  std::unique_ptr<Reduction> reduction_;
  /// Null if there is nothing to roll up, and after a failure.
  std::unique_ptr<FoldedSearch> folded_;
};

}  // namespace streamjam::explore
