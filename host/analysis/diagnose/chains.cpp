#include "host/analysis/diagnose/chains.hpp"

#include <algorithm>

#include "host/analysis/diagnose/describe.hpp"

namespace streamjam {

Chains::Chains(const Snapshot& snapshot, const Rules& rules)
    : waits_(snapshot, rules), next_(waits_.points.count()) {
  for (Index index = 0; index < snapshot.work.size(); ++index) {
    const Snapshot::Work& work = snapshot.work[index];
    const bool is_running_kernel = work.traits.kind == WorkKind::kernel && work.has_started();
    if (!is_running_kernel && (!waits_for_value(work) || waits_.is_held[index])) continue;
    add_end(waits_.points.ends(index));
    add_end(waits_.points.passes(index));
    ++culprits_;
  }
  for (Index actor = 0; actor < snapshot.actors.size(); ++actor) {
    const Snapshot::Actor& thread = snapshot.actors[actor];
    if (thread.activity == Snapshot::Activity::running ||
        (thread.activity == Snapshot::Activity::host_wait && thread.host_waits.empty()))
      add_end(Points::goes_on(actor));
  }

  const auto& supplies = waits_.graph.supplies();
  std::vector<std::vector<const Need*>> needs_of(supplies.size());
  for (const Need& need : waits_.graph.needs()) needs_of[need.supply].push_back(&need);
  std::vector<std::vector<Index>> supplies_of(next_.size());
  for (Index supply = 0; supply < supplies.size(); ++supply) {
    for (const Supplier& supplier : supplies[supply]) supplies_of[supplier.point].push_back(supply);
  }
  for (const auto level : {Evidence::program, Evidence::documented, Evidence::inferred})
    spread(level, needs_of, supplies_of);
}

void Chains::add_end(Point point) {
  next_[point] = {{.waiter = point, .wait = Wait::unseen}};
  reached_.push_back(point);
}

void Chains::spread(Evidence up_to, const std::vector<std::vector<const Need*>>& needs_of,
                    const std::vector<std::vector<Index>>& supplies_of) {
  // NOLINTNEXTLINE(modernize-loop-convert): the list grows on the way.
  for (Index place = 0; place < reached_.size(); ++place) {
    const Point point = reached_[place];
    for (const Index supply : supplies_of[point]) {
      for (const Need* need : needs_of[supply]) {
        if (assumes_more(need->evidence, up_to) || next_[need->waiter]) continue;
        next_[need->waiter] = {*need, point};
        reached_.push_back(need->waiter);
      }
    }
  }
}

Chains::Chain Chains::from(Point point) const {
  Chain chain;
  for (auto link = next_[point]; link; link = link->on == no_index ? std::nullopt : next_[link->on])
    chain.push_back(*link);
  return chain;
}

Chains::Chain Chains::most_telling(Snapshot::Activity start_in) const {
  Chain best;
  std::tuple<Index, bool, Index> best_rank;
  const auto consider = [&](Point start, bool is_thread) {
    Chain chain = from(start);
    if (chain.size() < 2) return;
    const std::tuple rank{causes_on(chain, waits_).size(), is_thread, no_index - chain.size()};
    if (rank <= best_rank) return;
    best = std::move(chain);
    best_rank = rank;
  };
  for (Index actor = 0; actor < waits_.snapshot.actors.size(); ++actor) {
    if (waits_.snapshot.actors[actor].activity == start_in) consider(Points::goes_on(actor), true);
  }
  for (const Waits::Lane& lane : waits_.lanes) consider(waits_.points.starts(lane.end - 1), false);
  return best;
}

Finding Chains::describe_stall(const Chain& chain) && {
  // Mark the chain's end as stuck for ever. The graph then shows which waiters are stuck behind it.
  const Point end = chain.back().need.waiter;
  waits_.graph.add_any(chain.back().need, {});
  if (const Index work = waits_.points.work_of(end); work != no_index) {
    for (const Point point : {waits_.points.passes(work), waits_.points.ends(work)})
      waits_.graph.add_any({point, Wait::unseen}, {});
  }
  return describe(Verdict::stall, waits_, chain);
}

}  // namespace streamjam
