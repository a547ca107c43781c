#include "host/explore/backlog.hpp"

#include <algorithm>
#include <map>

#include "host/explore/hazards.hpp"

namespace streamjam::explore {
namespace {

/// If a loop syncs a step's stream or the device, nothing is left pending from one round to the next.
void bound_by_syncs(const Plan& plan, const Plan::Routine& routine, std::vector<std::uint64_t>& pending) {
  std::vector<bool> is_synced(routine.size());
  std::map<Index, Index> after_last_sync;
  for (Index end = 0; end < routine.size(); ++end) {
    const Op& op = plan.ops[routine[end]];
    pending[op.id] = op.times;
    if (is_sync(op.call) && row_of(op.call).waits_for != SyncScope::event)
      after_last_sync[op.stream] = end + 1;
    for (Index place = op.object; op.kind == OpKind::loop && place < end; ++place) {
      if (std::max(after_last_sync[plan.ops[routine[place]].stream], after_last_sync[no_index]) > op.object)
        is_synced[place] = true;
      if (!is_synced[place]) pending[routine[place]] *= op.times;
    }
  }
}

/// A loop can also be held back by an event, or by a flag that its earlier work raises.
std::uint64_t bound_by_precedence(const Op& op, std::uint64_t known, Precedence& precedence) {
  constexpr std::uint64_t most_rounds_ahead = 32;
  const auto is_bound = [&](std::uint64_t pending) {
    return precedence.is_after({op, Precedence::Phase::begins}, {op, Precedence::Phase::ends}, pending);
  };
  const std::uint64_t per_round = op.total / op.rounds;
  if (known <= per_round || !is_bound(per_round * most_rounds_ahead)) return known;
  std::uint64_t rounds = 1;
  while (rounds < most_rounds_ahead && !is_bound(per_round * rounds)) rounds += (rounds + 1) / 2;
  return std::min(known, per_round * rounds);
}

}  // namespace

Backlog::Backlog(const Plan& plan, Precedence& precedence) : plan_(plan), most_pending_(plan.ops.size()) {
  std::map<QueueKind, std::set<Index>> users;
  for (const Op& op : plan.ops) {
    if (const auto queue = queues_work(op.kind) ? plan.rules.queue_of(op.work) : std::nullopt)
      users[*queue].insert(op.stream);
  }
  for (const auto& [queue, streams] : users)
    is_shared_.at(static_cast<Index>(queue)) = streams.size() > plan.rules.queue_count(queue);
  for (const Plan::Thread& thread : plan.threads)
    bound_by_syncs(plan, plan.routines[thread.routine], most_pending_);
  if (std::ranges::none_of(plan.ops, [&](const Op& op) { return work_waits(plan, op); }) ||
      !may_fill_a_queue(std::vector<bool>(plan.ops.size(), true)))
    return;
  for (const Op& op : plan.ops) {
    if (queues_work(op.kind) && row_of(op.work.kind).slot != QueueSlot::none)
      most_pending_[op.id] = bound_by_precedence(op, most_pending_[op.id], precedence);
  }
}

Backlog::Fillable Backlog::fillable_by(const std::vector<bool>& is_marked) const {
  // These are upper bounds: streams that may share a hardware queue all share one, and no callbacks are
  // merged.
  std::map<std::pair<QueueKind, Index>, std::uint64_t> launches;
  std::map<Index, std::uint64_t> callbacks;
  const Rules& rules = plan_.rules;
  for (const Op& op : plan_.ops) {
    if (!queues_work(op.kind) || !is_marked[op.id]) continue;
    const auto queue = rules.queue_of(op.work);
    if (!queue) continue;
    const Staging staged = rules.staging_of(op.work);
    if (staged.inline_bytes > 0 || staged.buffers > 0) return {.in_any_stream = true};
    if (takes_launch_slot(op.work.kind))
      launches[{*queue, is_shared_.at(static_cast<Index>(*queue)) ? no_index : op.stream}] +=
          most_pending_[op.id];
    if (row_of(op.work.kind).slot == QueueSlot::callback) callbacks[op.stream] += most_pending_[op.id];
  }
  Fillable fillable;
  for (const auto& [queue, count] : launches) {
    if (!rules.overfills_queue({count, 0})) continue;
    if (queue.second == no_index) return {.in_any_stream = true};
    fillable.by_launches.insert(queue.second);
  }
  for (const auto& [stream, count] : callbacks) {
    if (!launches.empty() && rules.is_queue_full({0, count})) fillable.by_callbacks.insert(stream);
  }
  return fillable;
}

}  // namespace streamjam::explore
