#include "host/explore/rolled_up_search.hpp"

#include "host/explore/rolling_up.hpp"

namespace streamjam::explore {

RolledUpSearch::RolledUpSearch(const Plan& plan, Semantics semantics, std::uint64_t memory_budget,
                               std::uint64_t longest_unfolded)
    : rolled_(rolled_up(plan, longest_unfolded)) {
  if (!rolled_) return;
  reduction_ = std::make_unique<Reduction>(*rolled_, true);
  folded_ = std::make_unique<FoldedSearch>(*rolled_, semantics, *reduction_, memory_budget, longest_unfolded);
}

std::optional<Schedule> RolledUpSearch::step() {
  const auto before = folded_->effort();
  const auto schedule = folded_->step();
  spend(folded_->effort() - before);
  if (schedule && schedule->verdict != Verdict::completes) folded_.reset();
  return std::nullopt;
}

}  // namespace streamjam::explore
