#include "host/explore/hold_ups.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "common/text/format.hpp"
#include "host/explore/users.hpp"

namespace streamjam::explore {
namespace {

/// First follows each wait within its own thread. If it could reach further than that, marks whole streams.
class HoldUpFinder {
 public:
  HoldUpFinder(const Plan& plan, const Contention& contention, const std::vector<bool>& may_last,
               HoldUps& found)
      : plan_(plan),
        contention_(contention),
        may_last_(may_last),
        found_(found),
        waits_(plan.ops.size()),
        is_behind_(plan.ops.size()),
        is_event_held_(plan.events.size()),
        recorders_(plan.events.size()),
        held_in_stream_(plan.streams.size()) {
    for (const Op& op : plan.ops) {
      if (op.kind == OpKind::record) recorders_[op.object].add(op.thread);
      if (!queues_work(op.kind)) {
        found_.steps[op.id] = may_last[op.id];
        continue;
      }
      plan.for_op_and_inner(op,
                            [&](const Op& inner) { waits_[op.id] = waits_[op.id] || may_last[inner.id]; });
      if (waits_[op.id] && example_ == nullptr) example_ = &op;
    }
  }

  void find(const Backlog& backlog) {
    if (example_ == nullptr) return;
    for (const Plan::Thread& thread : plan_.threads) {
      while (follow_within(plan_.routines[thread.routine])) {
      }
    }
    std::string_view reach =
        backlog.may_fill_a_queue(found_.work) ? "a full launch queue" : shared_hardware();
    for (const Op& op : plan_.ops) {
      if (reach.empty() && calls_cuda(op.kind)) reach = reach_of(op);
    }
    if (reach.empty()) return;
    found_.interference = text("work that waits, such as '{}' on line {}, may hold up other work through {}",
                               example_->label, example_->position.line, reach);
    const auto streams = streams_that_may_stall();
    for (const Op& op : plan_.ops) found_.work[op.id] = queues_work(op.kind) && streams[op.stream];
    found_.queues_can_fill = backlog.may_fill_a_queue(found_.work);
    mark_calls(streams);
  }

 private:
  [[nodiscard]] StreamKind kind_of(Index stream) const { return plan_.streams[stream].traits.kind; }
  [[nodiscard]] bool is_blocking(Index stream) const {
    return Rules::legacy_orders(StreamKind::legacy, kind_of(stream));
  }

  /// Whether any call that the op may turn out to be `matches`.
  template <typename Matches>
  [[nodiscard]] bool any_call_of(const Op& op, Matches matches) const {
    return matches(op.call) || (op.kind == OpKind::create_stream && matches(Call::stream_pool_growth)) ||
           std::ranges::any_of(op.kernel.set_ups,
                               [&](Index set_up) { return matches(plan_.set_ups[set_up]); });
  }
  [[nodiscard]] bool may_have(const Op& op, DeviceWait wait) const {
    return any_call_of(op, [&](Call call) { return plan_.rules.of(call).device_wait == wait; });
  }
  /// Whether the call may wait for the whole GPU, with the driver locked.
  [[nodiscard]] bool may_drain_gpu(const Op& op) const {
    return may_have(op, DeviceWait::call) || plan_.rules.blocks_after_launch(op.call);
  }
  [[nodiscard]] bool may_claim(const Op& op, Lock Claim::* part) const {
    return any_call_of(op, [&](Call call) { return plan_.claim_of(op, call).*part != Lock::none; });
  }
  [[nodiscard]] bool waits_for_own_copy(const Op& op) const {
    return op.kind == OpKind::copy && plan_.rules.call_waits_for(op.work.transfer);
  }

  /// `held` is the streams in which the op's thread may have work that is held up.
  [[nodiscard]] bool waits_for_any(const Op& op, const std::set<Index>& held) const {
    if (row_of(op.kind).object == OpObject::event && op.kind != OpKind::record && is_event_held_[op.object])
      return true;
    if (op.kind == OpKind::sync_device) return !held.empty();
    if (!queues_work(op.kind) && op.kind != OpKind::sync_stream) return false;
    if (op.stream == Plan::legacy_stream)
      return std::ranges::any_of(held, [&](Index stream) { return is_blocking(stream); });
    return held.contains(op.stream) || (is_blocking(op.stream) && held.contains(Plan::legacy_stream));
  }

  /// Goes once through a thread's steps. Returns whether it learnt something that an earlier step may need.
  bool follow_within(const Plan::Routine& routine) {
    bool has_learnt = false;
    std::set<Index> held;
    for (const Index id : routine) {
      const Op& op = plan_.ops[id];
      if (const auto carried = held_at_loop_start_.find(id); carried != held_at_loop_start_.end())
        held.insert(carried->second.begin(), carried->second.end());
      if (op.kind == OpKind::loop) {
        for (const Index stream : held)
          has_learnt |= held_at_loop_start_[routine[op.object]].insert(stream).second;
      }
      if (!calls_cuda(op.kind)) continue;
      is_behind_[id] = waits_for_any(op, held) || (waits_[id] && op.times > 1);
      if (!queues_work(op.kind)) found_.steps[id] = is_behind_[id];
      if (op.kind == OpKind::sync_stream) held.erase(op.stream);
      if (op.kind == OpKind::sync_device) held.clear();
      if (!queues_work(op.kind) || !(is_behind_[id] || waits_[id])) continue;
      held.insert(op.stream);
      has_learnt |= mark_work(op);
    }
    return has_learnt;
  }

  /// Returns whether the mark is new.
  bool mark_work(const Op& op) {
    if (found_.work[op.id]) return false;
    found_.work[op.id] = true;
    held_in_stream_[op.stream].add(op.thread);
    held_anywhere_.add(op.thread);
    if (is_blocking(op.stream)) held_in_blocking_streams_.add(op.thread);
    if (op.kind == OpKind::record) is_event_held_[op.object] = true;
    return true;
  }

  [[nodiscard]] std::string_view shared_hardware() const {
    std::map<Index, std::uint64_t> waiting_blocks;
    for (const Op& op : plan_.ops) {
      if (!queues_work(op.kind)) continue;
      if (op.kind == OpKind::callback && waits_[op.id] && contention_.callbacks) return "the callback thread";
      const bool stays_in_queue =
          is_behind_[op.id] || (waits_[op.id] && row_of(op.work.kind).blocks_queue_until_end);
      if (stays_in_queue && plan_.rules.queue_of(op.work) && contention_.queues)
        return "a shared hardware queue";
      if (op.kind == OpKind::launch && may_last_[op.id])
        waiting_blocks[op.stream] = std::max<std::uint64_t>(waiting_blocks[op.stream], op.work.shape.grid);
    }
    // As long as one SM is empty, any other kernel gets through, a few blocks at a time.
    std::uint64_t taken_sms = 0;
    for (const auto& [stream, blocks] : waiting_blocks) taken_sms += blocks;
    const bool leaves_room =
        waiting_blocks.size() < plan_.rules.profile().resident_kernels &&
        std::ranges::all_of(
            plan_.streams, [&](const Plan::Stream& stream) { return taken_sms < stream.traits.sms.count; });
    return contention_.sms && !leaves_room ? "the SMs" : "";
  }

  /// Says how the call may be held up by another thread's work, or hold up another thread.
  [[nodiscard]] std::string_view reach_of(const Op& op) const {
    const auto is_foreign = [&](const Users& users) { return users.include_other_than(op.thread); };
    if (may_drain_gpu(op) || may_have(op, DeviceWait::fence) ||
        (op.kind == OpKind::sync_device && is_foreign(held_anywhere_)))
      return "a call that waits for the whole GPU";
    if ((waits_for_own_copy(op) && found_.work[op.id]) ||
        (found_.steps[op.id] && may_claim(op, &Claim::holds)))
      return "the driver's lock";
    if (row_of(op.kind).object == OpObject::event && is_event_held_[op.object] &&
        is_foreign(recorders_[op.object]))
      return "an event that threads share";
    if (op.stream == no_index) return {};
    if (is_foreign(held_in_stream_[op.stream])) return "a stream that threads share";
    const Users& ordered =
        op.stream == Plan::legacy_stream ? held_in_blocking_streams_ : held_in_stream_[Plan::legacy_stream];
    return is_blocking(op.stream) && is_foreign(ordered) ? "the legacy stream" : "";
  }

  [[nodiscard]] std::vector<bool> streams_that_may_stall() const {
    const bool has_fence = std::ranges::any_of(
        plan_.ops, [&](const Op& op) { return queues_work(op.kind) && may_have(op, DeviceWait::fence); });
    std::vector<bool> stalls(plan_.streams.size(),
                             contention_.queues || contention_.sms || contention_.callbacks || has_fence);
    bool blocking_ones_stall = false;
    for (const Op& op : plan_.ops) {
      if (!waits_[op.id] && op.kind != OpKind::wait_event) continue;
      stalls[op.stream] = true;
      blocking_ones_stall |= is_blocking(op.stream);
    }
    for (Index stream = 0; stream < stalls.size(); ++stream)
      stalls[stream] = stalls[stream] || (blocking_ones_stall && is_blocking(stream));
    return stalls;
  }

  void mark_calls(const std::vector<bool>& stalls) {
    bool is_driver_locked = false;
    for (const Op& op : plan_.ops) {
      if (!calls_cuda(op.kind)) continue;
      const bool waits_for_work = is_sync(op.call) || waits_for_own_copy(op);
      found_.steps[op.id] = may_drain_gpu(op) ||
                            (waits_for_work && (op.stream == no_index || stalls[op.stream])) ||
                            (queues_work(op.kind) && found_.queues_can_fill);
      is_driver_locked |= may_drain_gpu(op) || (found_.steps[op.id] && may_claim(op, &Claim::holds));
    }
    for (const Op& op : plan_.ops) {
      if (is_driver_locked && calls_cuda(op.kind) && may_claim(op, &Claim::needs)) found_.steps[op.id] = true;
    }
  }

  const Plan& plan_;
  const Contention& contention_;
  const std::vector<bool>& may_last_;
  HoldUps& found_;
  const Op* example_ = nullptr;
  /// By op: its work, or something inside it, has a wait that may last.
  std::vector<bool> waits_;
  /// By op: the work or the sync may come behind work of its own thread that is held up.
  std::vector<bool> is_behind_;
  std::vector<bool> is_event_held_;
  std::vector<Users> recorders_;
  /// By the first op of a loop: the streams that may be held up when a later round begins.
  std::map<Index, std::set<Index>> held_at_loop_start_;
  // The threads whose work may be held up.
  std::vector<Users> held_in_stream_;
  Users held_in_blocking_streams_;
  Users held_anywhere_;
};

}  // namespace

HoldUps::HoldUps(const Plan& plan, const Contention& contention, const Backlog& backlog,
                 const std::vector<bool>& may_last)
    : steps(plan.ops.size()), work(plan.ops.size()) {
  HoldUpFinder(plan, contention, may_last, *this).find(backlog);
}

}  // namespace streamjam::explore
