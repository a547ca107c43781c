#include "host/explore/folding.hpp"

#include <algorithm>
#include <limits>

#include "host/explore/loop_groups.hpp"
#include "host/explore/world.hpp"

namespace streamjam::explore {
namespace {

std::uint64_t rounds_done(const World& world, Index loop) {
  return world.executions(loop) % world.plan().ops[loop].times;
}

std::uint64_t rounds_before_last(const World& world, Index loop) {
  return world.plan().ops[loop].times - 1 - rounds_done(world, loop);
}

}  // namespace

Folding::Folding(const Plan& plan, std::uint64_t longest_unfolded)
    : plan_(&plan),
      groups_(foldable_groups(plan, longest_unfolded)),
      group_of_(plan.ops.size(), no_index),
      outermost_(plan.ops.size()) {
  // Outer loops come first.
  for (Index group = groups_.size(); group-- > 0;) {
    for (const Loop& loop : groups_[group].loops) {
      group_of_[loop.op] = group;
      const Plan::Routine& routine = plan.routines[plan.threads[plan.ops[loop.op].thread].routine];
      for (Index place = loop.first; place <= loop.last; ++place) outermost_[routine[place]] = loop;
    }
  }
}

std::set<std::uint64_t> Folding::lengths() const {
  std::set<std::uint64_t> lengths;
  for (const Group& group : groups_) {
    for (const Loop& loop : group.loops) lengths.insert(plan_->ops[loop.op].times);
  }
  return lengths;
}

bool Folding::is_midway(const World& world, Index group) const {
  return std::ranges::all_of(groups_[group].loops, [&](const Loop& loop) {
    const World::Actor& thread = world.actor(plan_->ops[loop.op].thread);
    return thread.routine != no_index && thread.place >= loop.first && thread.place <= loop.last &&
           rounds_before_last(world, loop.op) > 0;
  });
}

std::uint64_t Folding::periods_to_rewind(const World& world, Index group) const {
  const auto& [loops, ops, counters] = groups_[group];
  auto periods = std::numeric_limits<std::uint64_t>::max();
  for (const Loop& loop : loops)
    periods = std::min(periods, rounds_done(world, loop.op) / loop.rounds_per_period);
  const auto done = periods;
  for (const auto& [index, rise, floor] : counters)
    periods = std::min(periods, (world.counter(index) - std::min(floor, world.counter(index))) / rise);
  if (periods == 0) return 0;
  // A round whose work is pending is not over. So a queue that fills does so at the true count.
  world.gpu().for_each_pending([&, &executions = ops](const Request& work, model::Mark /*mark*/) {
    const auto found = std::ranges::lower_bound(executions, std::pair{work.op->id, std::uint64_t{0}});
    if (found == executions.end() || found->first != work.op->id) return;
    const auto pending = world.executions(work.op->id) + 1 - world.ordinal_of(work);
    periods = std::min(periods, done - std::min(done, (pending + found->second - 1) / found->second));
  });
  return periods;
}

std::uint64_t Folding::periods_to_last_round(const World& world, Index loop) const {
  const auto& loops = groups_[group_of_[loop]].loops;
  const auto per_period = std::ranges::find(loops, loop, &Loop::op)->rounds_per_period;
  if (rounds_before_last(world, loop) % per_period != 0) return 0;
  const auto periods = rounds_before_last(world, loop) / per_period;
  const bool is_first = std::ranges::all_of(loops, [&](const Loop& other) {
    return other.op == loop || periods * other.rounds_per_period < rounds_before_last(world, other.op);
  });
  return is_first ? periods : 0;
}

std::pair<Index, std::uint64_t> Folding::lead_of(const World& world, Index actor) const {
  const Loop& loop = outermost_[world.step_of(actor)->id];
  if (loop.op == no_index) return {0, 0};
  return {group_of_[loop.op] + 1, world.executions(loop.op) / loop.rounds_per_period};
}

}  // namespace streamjam::explore
