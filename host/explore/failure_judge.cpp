#include "host/explore/failure_judge.hpp"

#include <algorithm>

#include "host/explore/exhaustive_search.hpp"

namespace streamjam::explore {
namespace {

/// Every deadlock has an actor, or work that has begun, that waits.
bool has_a_waiter(const World& world) {
  for (Index actor = 0; actor < world.plan().actors; ++actor) {
    if (world.step_of(actor) != nullptr && !world.can_move(actor)) return true;
  }
  const model::Gpu& gpu = world.gpu();
  return std::ranges::any_of(gpu.busy_streams(), [&](Index stream) {
    return gpu.has_begun(stream) && !world.may_end(gpu.task_of(stream));
  });
}

}  // namespace

Walk by_moves(const Plan& plan, Semantics semantics, std::vector<Move> moves) {
  return [&plan, semantics, moves = std::move(moves)](MoveObserver& observer) {
    World world(plan, semantics);
    for (const Move move : moves) world.apply(move, &observer);
    return world;
  };
}

bool is_unsettled(const World& world, Move move) {
  return world.is_spontaneous(move) ||
         (move.kind == Move::Kind::finish && !world.gpu().task_of(move.who).op->kernel.reports_start);
}

FailureJudge::FailureJudge(const Plan& plan, const Finding& wanted) : plan_(plan), wanted_(wanted) {}

bool FailureJudge::is_wanted(const Finding& finding) const {
  return finding.verdict == wanted_.verdict && finding.causes == wanted_.causes &&
         finding.error_name() == wanted_.error_name();
}

std::optional<Finding> FailureJudge::finding_at(const World& world, const std::vector<Move>& moves) {
  std::vector<Move> enabled;
  world.list_moves(enabled);
  const bool may_show =
      enabled.empty()
          ? verdict_at_end(world) == wanted_.verdict
          : wanted_.verdict == Verdict::deadlock && !world.semantics().only_promised_progress &&
                std::ranges::count(enabled, Move::Kind::start, &Move::kind) == 0 && has_a_waiter(world);
  if (!may_show) return std::nullopt;
  constexpr std::uint64_t effort_of_a_journal = 150;
  effort_ += effort_of_a_journal + (plan_.ops.size() / 2) + moves.size();
  const Walk walk = by_moves(plan_, world.semantics(), moves);
  if (enabled.empty()) {
    Finding finding = counterexample(plan_, {.walk = walk}).finding;
    return is_wanted(finding) ? std::optional(std::move(finding)) : std::nullopt;
  }
  const bool is_settled = std::ranges::none_of(enabled, [&](Move move) { return is_unsettled(world, move); });
  Snapshot snapshot = snapshot_at_end_of(plan_, walk);
  if (auto finding = deadlock_in(world, snapshot, is_settled, false)) return finding;
  // The diagnosis counts on every signal that a running thread has yet to queue, even one that would be stuck
  // behind its waiter. So we look for a cycle without those, and let a search prove that they never help.
  bool has_changed = false;
  for (Index actor = 0; actor < plan_.actors; ++actor) {
    if (world.can_move(actor)) has_changed |= !std::exchange(snapshot.actors[actor].will_raise, {}).empty();
  }
  return has_changed ? deadlock_in(world, snapshot, is_settled, true) : std::nullopt;
}

std::optional<Finding> FailureJudge::deadlock_in(const World& world, const Snapshot& snapshot,
                                                 bool is_settled, bool needs_proof) {
  for (const Deadlock& deadlock : find_deadlocks(snapshot, plan_.rules)) {
    const bool is_cycle = deadlock.knot.cycle.front().on != no_index;
    if ((needs_proof && !is_cycle) || (!is_certain(deadlock.evidence) && !is_settled) ||
        std::ranges::any_of(deadlock.actors, [&](Index actor) { return world.can_move(actor); }))
      continue;
    // A wait for a signal that never comes shows only once it is the wait that holds its stream up.
    if (!is_cycle && !is_settled) continue;
    Finding finding = describe_deadlock(snapshot, plan_.rules, deadlock);
    if (is_wanted(finding) && (!needs_proof || stays_stuck(world, snapshot, deadlock))) return finding;
  }
  return std::nullopt;
}

bool FailureJudge::stays_stuck(const World& world, const Snapshot& snapshot, const Deadlock& deadlock) {
  constexpr std::uint64_t most_effort = 50'000;
  constexpr std::uint64_t most_memory = 64U << 20U;
  const auto is_still_stuck = [&](const World& end) {
    const auto actor_is = [&](Index actor) {
      const Op* step = world.step_of(actor);
      return step == nullptr || end.executions(step->id) == world.executions(step->id);
    };
    const auto work_is = [&](Index work) {
      return !end.gpu().has_reached(world.gpu().front_of(snapshot.work[work].stream));
    };
    return std::ranges::all_of(deadlock.actors, actor_is) && std::ranges::all_of(deadlock.work, work_is);
  };
  if (!reduction_) reduction_.emplace(plan_, Reductions{.symmetry = false});
  ExhaustiveSearch search(world, [&](MoveObserver&) { return world; }, 0, *reduction_, most_memory);
  bool is_stuck = true;
  while (is_stuck && search.can_go_on() && search.effort() < most_effort) {
    MoveObserver nobody;
    if (const auto ending = search.step())
      is_stuck = ending->verdict == Verdict::deadlock && is_still_stuck(ending->walk(nobody));
  }
  effort_ += search.effort();
  has_been_unsure_ |= is_stuck && !search.has_covered_all();
  return is_stuck && search.has_covered_all();
}

}  // namespace streamjam::explore
