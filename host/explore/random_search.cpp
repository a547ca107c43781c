#include "host/explore/random_search.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "host/explore/counterexample.hpp"

namespace streamjam::explore {

RandomSearch::RandomSearch(const Plan& plan, Semantics semantics, const Reduction& reduction,
                           std::uint64_t seed, Reach reach)
    : plan_(plan), reduction_(reduction), random_(seed), reach_(reach), world_(plan, semantics) {
  begin_schedule();
}

void RandomSearch::begin_schedule() {
  // Most bugs need three orderings or fewer to go wrong.
  constexpr Index most_demotions = 3;
  priorities_.resize(plan_.actors + plan_.streams.size());
  std::iota(priorities_.rbegin(), priorities_.rend(), 0);
  demotions_.clear();
  goes_to_its_end_ = reach_ == Reach::whole_schedules;
  if (schedules_ == 1) std::ranges::reverse(priorities_);
  if (schedules_ < 2 && reach_ == Reach::whole_schedules) return;
  if (schedules_ % 2 == 0) {
    is_gpu_slow_ = schedules_ % 4 == 0;
    priorities_.clear();
    return;
  }
  std::ranges::shuffle(priorities_, random_);
  for (Index left = pick_below(most_demotions + 1); left > 0; --left)
    demotions_.insert(pick_below(most_decisions_));
}

void RandomSearch::begin_next_schedule() {
  most_decisions_ = std::max(most_decisions_, decisions_.size());
  decisions_.clear();
  length_ = 0;
  world_ = World(plan_, world_.semantics());
  spend_on_copy(world_);
  ++schedules_;
  begin_schedule();
}

Walk RandomSearch::walk_so_far() const {
  return by_decisions(from_the_start(plan_, world_.semantics()), reduction_, decisions_);
}

std::optional<Schedule> RandomSearch::step() {
  constexpr std::uint64_t opening_moves_per_op = 6;
  const auto made = reduction_.run_ahead(world_, moves_, moves_per_step);
  length_ += made;
  spend(made + 1);
  if (moves_.empty()) {
    Schedule schedule{verdict_at_end(world_), length_, walk_so_far()};
    begin_next_schedule();
    return schedule;
  }
  if (!goes_to_its_end_ && length_ > plan_.ops.size() * opening_moves_per_op) {
    spend(length_);
    has_choices_ = !decisions_.empty() || schedules_ > 0;
    // A walk stops only at a choice, and the next one may be very far off.
    goes_to_its_end_ = moves_.size() > 1 && ends_in_deadlock(plan_, walk_so_far());
    if (!goes_to_its_end_) begin_next_schedule();
  } else if (moves_.size() > 1) {
    world_.apply(decisions_.emplace_back(decide()));
    ++length_;
  }
  return std::nullopt;
}

Move RandomSearch::decide() {
  if (moves_.front().kind == Move::Kind::stop) return moves_.front();
  if (priorities_.empty()) return decide_without_priorities();
  const Move leader = std::ranges::max(moves_, {}, [&](Move move) { return priority_of(move); });
  std::erase_if(moves_, [&](Move move) { return move.kind != leader.kind || move.who != leader.who; });
  if (demotions_.contains(decisions_.size())) priority_of(leader) = -1 - std::ssize(decisions_);
  return moves_[pick_below(moves_.size())];
}

Move RandomSearch::decide_without_priorities() {
  constexpr Index slowdown = 16;
  const auto is_of_gpu = [](Move move) { return move.kind != Move::Kind::actor; };
  if (is_gpu_slow_ && pick_below(slowdown) > 0 && !std::ranges::all_of(moves_, is_of_gpu))
    std::erase_if(moves_, is_of_gpu);
  return moves_[pick_below(moves_.size())];
}

std::int64_t& RandomSearch::priority_of(Move move) {
  return priorities_[(move.kind == Move::Kind::actor ? 0 : plan_.actors) + move.who];
}

}  // namespace streamjam::explore
