#include "host/explore/reduction.hpp"

#include <algorithm>
#include <utility>

#include "common/text/format.hpp"
#include "host/explore/digests.hpp"
#include "host/explore/hazards.hpp"
#include "host/explore/independence.hpp"
#include "host/explore/lasting_waits.hpp"
#include "host/explore/parts.hpp"
#include "host/explore/races.hpp"

namespace streamjam::explore {
namespace {

/// The first place from which the routine queues no more work.
Index end_of_submissions(const Plan& plan, const Plan::Routine& routine) {
  Index end = 0;
  for (Index place = 0; place < routine.size(); ++place) {
    const Op& op = plan.ops[routine[place]];
    if (queues_work(op.kind) || (op.kind == OpKind::loop && op.object < end)) end = place + 1;
  }
  return end;
}

std::string why_order_shows(const Op& op) {
  return op.kind == OpKind::begin_capture
             ? text("the capture on line {} can make another thread's call fail", op.position.line)
             : text("'{}' on line {} can see the order of other threads' calls", op.label, op.position.line);
}

}  // namespace

Reduction::Reduction(const Plan& plan, Reductions enabled)
    : enabled_(enabled),
      contention_(plan, enabled.proved_orders),
      shapes_(plan),
      step_is_safe_(independent_host_steps(plan)) {
  Precedence precedence(plan, enabled.proved_orders);
  const Races races(plan, precedence);
  const Backlog backlog(plan, precedence);
  const auto analyse = [&](std::vector<bool> waits) -> LastingWaits {
    if (enabled.waits_that_end) return narrow_down(plan, contention_, backlog, precedence, std::move(waits));
    return {waits, HoldUps(plan, contention_, backlog, waits)};
  };
  LastingWaits lasting = analyse(all_waits(plan));

  // A call that blocks only for a while can still keep another thread from winning a race.
  const bool queues_can_fill = races.example.empty()
                                   ? HoldUps(plan, contention_, backlog, all_waits(plan)).queues_can_fill
                                   : backlog.may_fill_a_queue(std::vector<bool>(plan.ops.size(), true));
  const auto calls = independent_calls(plan, queues_can_fill);
  const bool timing_matters =
      contention_.queues || contention_.sms || contention_.callbacks || races.stream_ordered_memory;
  for (const Op& op : plan.ops) {
    if (calls_cuda(op.kind)) step_is_safe_[op.id] = !timing_matters && calls[op.id];
    end_is_safe_.push_back(!races.stream_ordered_memory &&
                           std::ranges::none_of(op.kernel.accesses, [&](const Access& access) {
                             return races.reads[access.buffer];
                           }));
  }
  for (const Plan::Thread& thread : plan.threads)
    submits_until_.push_back(end_of_submissions(plan, plan.routines[thread.routine]));

  const Op* witness = step_that_shows_order(plan);
  obstacle_ = witness != nullptr ? why_order_shows(*witness) : races.example;
  if (!obstacle_.empty()) return;
  obstacle_ = lasting.hold_ups.interference;
  if (!obstacle_.empty()) {
    for (const Op& op : plan.ops) {
      if (!lasting.may_last[op.id] || !queues_work(op.kind)) continue;
      work_to_release_.push_back(op.id);
      lasting.may_last[op.id] = false;
    }
    lasting = analyse(std::move(lasting.may_last));
  }
  if (lasting.hold_ups.interference.empty()) note_contested_locks(plan, lasting.may_last);
}

void Reduction::note_contested_locks(const Plan& plan, const std::vector<bool>& may_last) {
  is_contested_.resize(plan.ops.size());
  for (const Op& op : plan.ops) {
    is_contested_[op.id] = op.kind == OpKind::lock && may_last[op.id] && !step_is_safe_[op.id];
    if (is_contested_[op.id] && obstacle_.empty())
      obstacle_ = text("mutex {} is held across a wait, so the order of taking it matters", op.name);
  }
  parts_ = parts_of_threads(plan, is_contested_);
}

bool Reduction::may_submit_more(const World& world) const {
  for (Index thread = 0; thread < submits_until_.size(); ++thread) {
    if (world.step_of(thread) != nullptr && world.actor(thread).place < submits_until_[thread]) return true;
  }
  return false;
}

bool Reduction::only_locks_matter(const World& world) const {
  return !is_contested_.empty() && !world.semantics().only_promised_progress &&
         std::ranges::all_of(work_to_release_, [&](Index id) {
           const Op& op = world.plan().ops[id];
           return world.counter(op.waits) >= op.total * op.count;
         });
}

bool Reduction::blocking_matters(const World& world) const {
  return contention_.blocking || !std::ranges::all_of(contention_.blocking_set_ups, [&](Index set_up) {
           return world.api().first_uses().is_done(set_up);
         });
}

bool Reduction::is_safe(const World& world, Move move, bool only_locks) const {
  if (move.kind != Move::Kind::actor && move.kind != Move::Kind::start && move.kind != Move::Kind::finish)
    return false;
  const Op& op =
      move.kind == Move::Kind::actor ? *world.step_of(move.who) : *world.gpu().task_of(move.who).op;
  if (only_locks) return !is_contested_[op.id];
  if (move.kind == Move::Kind::actor && !calls_cuda(op.kind))
    return !contention_.blocking && step_is_safe_[op.id];
  // If CUDA does not promise a move, the schedule in which it never happens must be tried too.
  if (world.semantics().only_promised_progress && move.kind != Move::Kind::finish) return false;
  if (move.kind == Move::Kind::actor) return step_is_safe_[op.id] && !blocking_matters(world);
  if (contention_.sms || contention_.callbacks) return false;
  return move.kind == Move::Kind::start ||
         (end_is_safe_[op.id] && !blocking_matters(world) && !(contention_.queues && may_submit_more(world)));
}

/// Any safe move would be correct. Preferring those that end work or calls keeps the state small.
void Reduction::drop_needless_moves(const World& world, std::vector<Move>& moves) const {
  const Folding* folding = world.semantics().folding;
  const bool only_locks = only_locks_matter(world);
  std::optional<Move> best;
  std::pair<Index, std::uint64_t> least_lead;
  for (const Move move : moves) {
    const bool begins_step = move.kind == Move::Kind::actor && !world.is_inside_step(move.who);
    const auto lead =
        begins_step && folding != nullptr ? folding->lead_of(world, move.who) : decltype(least_lead)();
    if ((begins_step && best && lead >= least_lead) || !is_safe(world, move, only_locks)) continue;
    best = move;
    least_lead = lead;
    if (!begins_step) break;
  }
  if (best) {
    moves.assign(1, *best);
  } else if (only_locks && enabled_.separate_parts && moves.front().kind == Move::Kind::actor) {
    const auto part_of = [&](Move move) { return parts_[world.step_of(move.who)->thread]; };
    const Index first = part_of(moves.front());
    std::erase_if(moves, [&](Move move) { return part_of(move) != first; });
  }
}

std::uint64_t Reduction::run_ahead(World& world, std::vector<Move>& moves, std::uint64_t most,
                                   MoveObserver* observer) const {
  for (std::uint64_t taken = 0;; ++taken) {
    world.list_moves(moves);
    if (enabled_.safe_moves && moves.size() > 1) drop_needless_moves(world, moves);
    if (moves.size() != 1 || taken == most) return taken;
    world.apply(moves.front(), observer);
  }
}

Digest Reduction::digest_of(const World& world) const {
  if (!enabled_.symmetry) return plain_digest(world);
  return symmetric_digest(world, shapes_, contention_.placement && !only_locks_matter(world));
}

}  // namespace streamjam::explore
