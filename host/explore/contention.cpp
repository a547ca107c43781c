#include "host/explore/contention.hpp"

#include <algorithm>
#include <set>

#include "common/driver/sm_pool.hpp"
#include "host/explore/users.hpp"

namespace streamjam::explore {
namespace {

bool may_wait(const Op& op) {
  return op.waits != no_index || op.kind == OpKind::lock || op.kind == OpKind::barrier ||
         op.kind == OpKind::await_blocked;
}

/// Visits the ops that threads perform: not those inside graphs and callbacks.
template <typename Visit>
void for_each_submission(const Plan& plan, Visit visit) {
  for (const Plan::Thread& thread : plan.threads) {
    for (const Index id : plan.routines[thread.routine]) {
      if (queues_work(plan.ops[id].kind)) visit(plan.ops[id]);
    }
  }
}

bool queues_may_be_shared(const Plan& plan) {
  std::vector<std::uint64_t> submissions(plan.streams.size());
  for (const Plan::Lane& lane : plan.lanes) submissions[lane.stream] += lane.submissions;
  std::array<std::set<Index>, queue_kinds> users;
  std::array<std::set<Index>, queue_kinds> holders;
  std::set<Index> staging;
  for_each_submission(plan, [&](const Op& op) {
    const auto queue = plan.rules.queue_of(op.work);
    if (!queue) return;
    const bool follows_legacy = submissions[Plan::legacy_stream] > 0 &&
                                Rules::legacy_orders(StreamKind::legacy, plan.streams[op.stream].traits.kind);
    users.at(static_cast<Index>(*queue)).insert(op.stream);
    if (submissions[op.stream] > 1 || op.kind == OpKind::wait_value || follows_legacy ||
        !plan.set_ups.empty()) {
      holders.at(static_cast<Index>(*queue)).insert(op.stream);
    }
    if (op.work.kind == WorkKind::copy && op.work.transfer.pageable) staging.insert(op.stream);
  });
  for (Index kind = 0; kind < queue_kinds; ++kind) {
    const auto queues = plan.rules.queue_count(static_cast<QueueKind>(kind));
    if (holders.at(kind).size() >= queues && users.at(kind).size() > queues) return true;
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

bool callback_waits(const Plan& plan, const Op& op) {
  return op.kind == OpKind::callback &&
         std::ranges::any_of(plan.routines[op.object], [&](Index id) { return may_wait(plan.ops[id]); });
}

/// Whether two threads use a stream or a buffer that comes and goes.
bool shares_a_lifetime(const Plan& plan) {
  std::vector<Users> of_stream(plan.streams.size());
  std::vector<Users> of_buffer(plan.buffers.size());
  for (const Op& op : plan.ops) {
    if (op.stream != no_index && plan.streams[op.stream].created_or_destroyed)
      of_stream[op.stream].add(op.thread);
    if (op.kind == OpKind::alloc || op.kind == OpKind::free) of_buffer[op.object].add(op.thread);
    for (const Access& access : op.kernel.accesses) {
      if (plan.buffers[access.buffer].allocated_or_freed) of_buffer[access.buffer].add(op.thread);
    }
  }
  return std::ranges::any_of(of_stream, &Users::are_several) ||
         std::ranges::any_of(of_buffer, &Users::are_several);
}

bool callbacks_may_queue(const Plan& plan) {
  std::set<Index> streams;
  bool any_waits = false;
  for (const Op& op : plan.ops) {
    if (op.kind != OpKind::callback) continue;
    streams.insert(op.stream);
    any_waits |= callback_waits(plan, op);
  }
  return any_waits && streams.size() > plan.rules.profile().callback_threads;
}

bool queues_may_fill(const Plan& plan) {
  std::uint64_t all = 0;
  std::uint64_t callbacks = 0;
  bool stages = false;
  for_each_submission(plan, [&](const Op& op) {
    all += op.total;
    callbacks += op.kind == OpKind::callback ? op.total : 0;
    stages |= op.kind == OpKind::copy && op.work.transfer.pageable;
  });
  return stages || all > plan.rules.queue_depth() || callbacks >= plan.rules.profile().callback_queue_depth;
}

}  // namespace

Contention::Contention(const Plan& plan)
    : queues(queues_may_be_shared(plan)),
      sms(sm_shortage(plan).is_possible),
      placement(sm_shortage(plan).depends_on_placement),
      callbacks(callbacks_may_queue(plan)),
      queues_can_fill(queues_may_fill(plan)) {
  const bool has_company = plan.threads.size() > 1;
  blocking = std::ranges::any_of(plan.ops, [&](const Op& op) {
    const bool stops_launches =
        plan.rules.of(op.call).holds >= Lock::launches || plan.rules.blocks_after_launch(op.call);
    return op.kind == OpKind::await_blocked ||
           (has_company && calls_cuda(op.kind) &&
            (!op.kernel.set_ups.empty() || (stops_launches && queues_can_fill)));
  });
}

bool any_work_waits(const Plan& plan) {
  return std::ranges::any_of(plan.ops, [&](const Op& op) {
    return (queues_work(op.kind) && op.waits != no_index) || callback_waits(plan, op);
  });
}

std::vector<bool> racy_buffers(const Plan& plan) {
  std::vector<Users> lanes(plan.buffers.size());
  std::vector<bool> racy(plan.buffers.size());
  for (const Op& op : plan.ops) {
    for (const Access& access : op.kernel.accesses) {
      lanes[access.buffer].add(op.lane);
      if (access.check != Access::Check::none) racy[access.buffer] = true;
    }
  }
  for (Index buffer = 0; buffer < racy.size(); ++buffer)
    racy[buffer] = racy[buffer] && lanes[buffer].are_several();
  return racy;
}

bool only_host_order_matters(const Plan& plan) {
  const auto racy = racy_buffers(plan);
  return !any_work_waits(plan) && !shares_a_lifetime(plan) && std::ranges::count(racy, true) == 0 &&
         std::ranges::none_of(plan.ops, [&](const Op& op) {
           return op.kind == OpKind::await_blocked ||
                  (op.kind == OpKind::begin_capture && plan.threads.size() > 1);
         });
}

bool cannot_go_wrong(const Plan& plan) {
  return std::ranges::none_of(plan.ops, [](const Op& op) {
    return may_wait(op) || op.checks_lifetime || op.kind == OpKind::begin_capture ||
           std::ranges::any_of(op.kernel.accesses,
                               [](const Access& access) { return access.check != Access::Check::none; });
  });
}

}  // namespace streamjam::explore
