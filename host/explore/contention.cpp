#include "host/explore/contention.hpp"

#include <algorithm>
#include <set>

#include "common/driver/sm_pool.hpp"
#include "host/explore/idle_streams.hpp"

namespace streamjam::explore {
namespace {

/// Visits the ops that threads perform: not those inside graphs and callbacks.
template <typename Visit>
void for_each_submission(const Plan& plan, Visit visit) {
  for (const Plan::Thread& thread : plan.threads) {
    for (const Index id : plan.routines[thread.routine]) {
      if (queues_work(plan.ops[id].kind)) visit(plan.ops[id]);
    }
  }
}

/// Work shares a hardware queue only if all are taken, and takes one only for as long as it cannot start.
bool queues_may_be_shared(const Plan& plan, bool proves_orders) {
  std::vector<std::uint64_t> submissions(plan.streams.size());
  for (const Plan::Lane& lane : plan.lanes) submissions[lane.stream] += lane.submissions;
  std::array<std::set<Index>, queue_kinds> users;
  std::array<std::set<Index>, queue_kinds> holders;
  std::set<Index> staging;
  /// Steps whose work stays in a queue only if their own stream is busy.
  std::array<std::vector<const Op*>, queue_kinds> may_hold;
  for_each_submission(plan, [&](const Op& op) {
    const auto queue = plan.rules.queue_of(op.work);
    if (!queue) return;
    const bool follows_legacy = submissions[Plan::legacy_stream] > 0 &&
                                Rules::legacy_orders(StreamKind::legacy, plan.streams[op.stream].traits.kind);
    users.at(static_cast<Index>(*queue)).insert(op.stream);
    const Op& first =
        op.kind == OpKind::graph_launch ? plan.ops[plan.graphs[op.object].nodes.front().op] : op;
    if (row_of(first.work.kind).blocks_queue_until_end || follows_legacy || !plan.set_ups.empty()) {
      holders.at(static_cast<Index>(*queue)).insert(op.stream);
    } else if (submissions[op.stream] > 1) {
      may_hold.at(static_cast<Index>(*queue)).push_back(&op);
    }
    if (op.work.kind == WorkKind::copy && op.work.transfer.pageable) staging.insert(op.stream);
  });
  // The proofs take time, and help only where some work waits.
  IdleStreams idle(plan, proves_orders && std::ranges::any_of(
                                              plan.ops, [&](const Op& op) { return work_waits(plan, op); }));
  for (const QueueKind queue : all_queue_kinds) {
    const auto kind = static_cast<Index>(queue);
    const auto queues = plan.rules.queue_count(queue);
    if (users.at(kind).size() <= queues) continue;
    for (const Op* op : may_hold.at(kind)) {
      if (holders.at(kind).size() < queues && !idle.is_idle_at(*op)) holders.at(kind).insert(op->stream);
    }
    if (holders.at(kind).size() >= queues) return true;
  }
  return staging.size() > 1;
}

struct SmShortage {
  bool is_possible = false;
  bool depends_on_placement = false;
};

/// A stream runs one kernel at a time. They all fit if each block can have an SM to itself, or if all
/// blocks are alike and there are enough places for them.
SmShortage sm_shortage(const Plan& plan) {
  const Profile& profile = plan.rules.profile();
  std::vector<std::uint64_t> largest_grid(plan.streams.size());
  std::set<std::pair<std::uint32_t, std::uint32_t>> block_shapes;
  std::uint64_t fewest_sms = profile.device.sms;
  for (const Op& op : plan.ops) {
    if (op.kind != OpKind::launch) continue;
    largest_grid[op.stream] = std::max<std::uint64_t>(largest_grid[op.stream], op.work.shape.grid);
    block_shapes.emplace(op.work.shape.block, op.work.shape.shared);
    fewest_sms = std::min<std::uint64_t>(fewest_sms, plan.streams[op.stream].traits.sms.count);
  }
  std::uint64_t kernels = 0;
  std::uint64_t blocks = 0;
  for (const auto grid : largest_grid) {
    kernels += grid > 0 ? 1 : 0;
    blocks += grid;
  }
  if (kernels <= 1) return {};
  const auto [block, shared] = *block_shapes.begin();
  const bool are_alike = block_shapes.size() == 1;
  const bool lack_room =
      blocks > fewest_sms * (are_alike ? SmPool::blocks_per_sm(profile.device, {1, block, shared}) : 1);
  return {lack_room || kernels > profile.resident_kernels,
          lack_room && (!are_alike || fewest_sms < profile.device.sms)};
}

bool callbacks_may_queue(const Plan& plan) {
  std::set<Index> streams;
  bool any_waits = false;
  for (const Op& op : plan.ops) {
    if (op.kind != OpKind::callback) continue;
    streams.insert(op.stream);
    any_waits |= work_waits(plan, op);
  }
  return any_waits && streams.size() > plan.rules.profile().callback_threads;
}

/// Whether a submission can be locked out by a call that it would not lock out in turn. Order then matters: a
/// submission that is already waiting for room has passed the lock. Callbacks never wait for room.
bool locks_are_one_way(const Plan& plan) {
  std::set<std::pair<Lock, Lock>> of_calls;
  std::set<std::pair<Lock, Lock>> of_submissions;
  for (const Op& op : plan.ops) {
    if (!calls_cuda(op.kind)) continue;
    const Claim claim = plan.claim_of(op, op.call);
    of_calls.emplace(claim.needs, claim.holds);
    if (queues_work(op.kind) && row_of(op.work.kind).slot != QueueSlot::callback)
      of_submissions.emplace(claim.needs, claim.holds);
  }
  for (const auto& [needs, holds] : of_submissions) {
    for (const auto& [other_needs, other_holds] : of_calls) {
      if (holds != Lock::none && Claim{needs}.is_stopped_by(other_holds) &&
          !Claim{other_needs}.is_stopped_by(holds))
        return true;
    }
  }
  return false;
}

}  // namespace

Contention::Contention(const Plan& plan, bool proves_orders)
    : queues(queues_may_be_shared(plan, proves_orders)),
      callbacks(callbacks_may_queue(plan)),
      blocking(std::ranges::any_of(plan.ops, observes_other_threads, &Op::kind)) {
  const SmShortage shortage = sm_shortage(plan);
  sms = shortage.is_possible;
  placement = shortage.depends_on_placement;
  if (plan.threads.size() == 1) return;
  blocking |= locks_are_one_way(plan);
  for (Index set_up = 0; set_up < plan.set_ups.size(); ++set_up) {
    if (plan.rules.of(plan.set_ups[set_up]).device_wait == DeviceWait::call)
      blocking_set_ups.push_back(set_up);
  }
}

}  // namespace streamjam::explore
