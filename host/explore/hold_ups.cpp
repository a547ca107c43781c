#include "host/explore/hold_ups.hpp"

#include <boost/container/small_vector.hpp>

#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <utility>

#include "common/text/format.hpp"
#include "host/explore/users.hpp"

namespace streamjam::explore {
namespace {

/// Follows the waits through each thread's steps, then notes what they may keep from other threads, and
/// repeats both until it learns nothing new.
class HoldUpFinder {
 public:
  HoldUpFinder(const Plan& plan, const Contention& contention, const std::vector<bool>& may_last,
               HoldUps& found)
      : plan_(plan),
        contention_(contention),
        may_last_(may_last),
        found_(found),
        waits_(plan.ops.size()),
        is_event_held_(plan.events.size()),
        recorders_(plan.events.size()),
        raisers_(plan.flags.size()),
        callback_queuers_(plan.streams.size()),
        held_in_stream_(plan.streams.size()),
        lockers_(plan.streams.size()) {
    for (const Op& op : plan.ops) {
      if (op.kind == OpKind::callback) callback_queuers_[op.stream].add(op.thread);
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
    constexpr int most_passes = 32;
    if (example_ == nullptr) return;
    note_what_the_waits_occupy();
    note_loops_and_raisers();
    for (int pass = 1; std::exchange(has_learnt_, false); ++pass) {
      if (pass == most_passes) block(is_all_work_held_, "a long chain of streams");
      for (const Plan::Thread& thread : plan_.threads) follow(plan_.routines[thread.routine]);
      const auto before = std::exchange(fillable_, backlog.fillable_by(found_.work));
      has_learnt_ |= fillable_ != before;
      if (fillable_.anywhere()) block(found_.queues_can_fill, "a full launch queue");
    }
  }

 private:
  using Calls = boost::container::small_vector<Call, 4>;

  /// What is known at one point of a thread's steps.
  struct Trail {
    /// The streams in which the thread may have work that is held up.
    std::set<Index> held;
    /// The streams in which a call has found room, and which have had no callback since.
    std::set<Index> below_callback_limit;
    const Op* last_work = nullptr;
    /// No loop has begun or ended since that work.
    bool is_in_round_of_last_work = false;
  };

  /// Returns every call that the op may turn out to be.
  [[nodiscard]] Calls calls_of(const Op& op) const {
    Calls calls{op.call};
    if (op.kind == OpKind::create_stream) calls.push_back(Call::stream_pool_growth);
    for (const Index set_up : op.kernel.set_ups) calls.push_back(plan_.set_ups[set_up]);
    return calls;
  }

  [[nodiscard]] bool is_blocking(Index stream) const {
    return Rules::legacy_orders(StreamKind::legacy, plan_.streams[stream].traits.kind);
  }

  [[nodiscard]] bool may_have(const Op& op, DeviceWait wait) const {
    return std::ranges::any_of(calls_of(op),
                               [&](Call call) { return plan_.rules.of(call).device_wait == wait; });
  }
  [[nodiscard]] bool may_be_locked_out(const Op& op) const {
    return std::ranges::any_of(calls_of(op), [&](Call call) {
      const Claim claim = plan_.claim_of(op, call);
      return claim.is_stopped_by(strongest_lock_) ||
             (claim.stream != no_index && lockers_[claim.stream].include_other_than(op.thread));
    });
  }

  void note_interference(std::string_view through) {
    if (!found_.interference.empty()) return;
    found_.interference = text("work that waits, such as '{}' on line {}, may hold up other work through {}",
                               example_->label, example_->position.line, through);
  }

  /// Notes that something which threads share may stay taken for ever.
  void block(bool& is_blocked, std::string_view what) {
    has_learnt_ |= !std::exchange(is_blocked, true);
    note_interference(what);
  }

  void note_what_the_waits_occupy() {
    std::map<Index, std::uint64_t> waiting_blocks;
    for (const Op& op : plan_.ops) {
      if (!calls_cuda(op.kind)) continue;
      if (may_have(op, DeviceWait::fence)) block(is_all_work_held_, "a call that waits for the whole GPU");
      if (op.kind == OpKind::callback && waits_[op.id] && contention_.callbacks)
        block(are_callbacks_held_, "the callback thread");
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
    if (contention_.sms && !leaves_room) block(are_kernels_held_, "the SMs");
  }

  void note_loops_and_raisers() {
    for (const Plan::Thread& thread : plan_.threads) {
      const Plan::Routine& routine = plan_.routines[thread.routine];
      for (const Index id : routine) {
        const Op& op = plan_.ops[id];
        if (op.kind == OpKind::loop) loop_starts_.insert(routine[op.object]);
        for (const Raise& raise : op.raises) ++raisers_[raise.flag];
      }
    }
  }

  /// Goes once through a thread's steps.
  void follow(const Plan::Routine& routine) {
    Trail trail;
    for (const Index id : routine) {
      const Op& op = plan_.ops[id];
      follow_loops(op, routine, trail);
      if (calls_cuda(op.kind)) follow_cuda_step(op, trail);
      const Op* work = trail.last_work;
      if (work != nullptr &&
          (syncs_own_record(op, *work) || (trail.is_in_round_of_last_work && awaits_own_signal(op, *work))))
        trail.held.erase(work->stream);
      if (!queues_work(op.kind)) continue;
      trail.last_work = &op;
      trail.is_in_round_of_last_work = true;
    }
  }

  void follow_loops(const Op& op, const Plan::Routine& routine, Trail& trail) {
    if (loop_starts_.contains(op.id)) {
      const auto& carried = held_at_loop_start_[op.id];
      trail.held.insert(carried.begin(), carried.end());
      trail.below_callback_limit.clear();
      if (!carried.empty()) trail.last_work = nullptr;
    }
    if (op.kind == OpKind::loop || loop_starts_.contains(op.id)) trail.is_in_round_of_last_work = false;
    if (op.kind != OpKind::loop) return;
    for (const Index stream : trail.held)
      has_learnt_ |= held_at_loop_start_[routine[op.object]].insert(stream).second;
  }

  void follow_cuda_step(const Op& op, Trail& trail) {
    const auto link = link_to_other_threads(op);
    if (!link.empty()) note_interference(link);
    const bool is_behind = !link.empty() || waits_for_any(op, trail.held);
    if (queues_work(op.kind) && follow_work(op, is_behind)) trail.held.insert(op.stream);
    follow_call(op, is_behind, queues_work(op.kind) && may_find_no_room(op, trail));
    if (op.kind == OpKind::sync_stream) trail.held.erase(op.stream);
    if (op.kind == OpKind::sync_device) trail.held.clear();
    if (op.kind == OpKind::callback) trail.below_callback_limit.erase(op.stream);
    if (needs_a_slot(op) && !callback_queuers_[op.stream].include_other_than(op.thread))
      trail.below_callback_limit.insert(op.stream);
  }

  [[nodiscard]] bool needs_a_slot(const Op& op) const {
    return queues_work(op.kind) && takes_launch_slot(op.work.kind) && plan_.rules.queue_of(op.work);
  }

  [[nodiscard]] bool may_find_no_room(const Op& op, const Trail& trail) const {
    if (fillable_.in_any_stream) return true;
    return needs_a_slot(op) &&
           (fillable_.by_launches.contains(op.stream) ||
            (fillable_.by_callbacks.contains(op.stream) && !trail.below_callback_limit.contains(op.stream)));
  }

  /// Once the await has returned, the work has begun for the last time so far. It has no wait, so it ends,
  /// and all before it in its stream has ended.
  [[nodiscard]] bool awaits_own_signal(const Op& op, const Op& work) const {
    if (op.kind != OpKind::await || raisers_[op.waits] != 1 || work.kind != OpKind::callback ||
        waits_[work.id])
      return false;
    const auto raise = std::ranges::find(work.raises, op.waits, &Raise::flag);
    return raise != work.raises.end() && raise->amount == op.count && op.times == 1 && work.times == 1;
  }

  [[nodiscard]] bool syncs_own_record(const Op& op, const Op& work) const {
    return op.kind == OpKind::sync_event && work.kind == OpKind::record && work.object == op.object &&
           !recorders_[op.object].are_several();
  }

  [[nodiscard]] bool waits_for_any(const Op& op, const std::set<Index>& held) const {
    if (row_of(op.kind).object == OpObject::event && op.kind != OpKind::record && is_event_held_[op.object])
      return true;
    if (op.kind == OpKind::sync_device) return !held.empty();
    if (!queues_work(op.kind) && op.kind != OpKind::sync_stream) return false;
    if (op.stream == Plan::legacy_stream)
      return std::ranges::any_of(held, [&](Index stream) { return is_blocking(stream); });
    return held.contains(op.stream) || (is_blocking(op.stream) && held.contains(Plan::legacy_stream));
  }

  /// Says what may put the call or its work behind another thread's work that is held up, if anything does.
  [[nodiscard]] std::string_view link_to_other_threads(const Op& op) const {
    const auto is_foreign = [&](const Users& users) { return users.include_other_than(op.thread); };
    if (op.kind == OpKind::sync_device && is_foreign(held_anywhere_)) return "a sync of the device";
    if (row_of(op.kind).object == OpObject::event && is_event_held_[op.object] &&
        is_foreign(recorders_[op.object]))
      return "an event that threads share";
    if (op.stream == no_index) return {};
    if (is_foreign(held_in_stream_[op.stream])) return "a stream that threads share";
    const Users& ordered =
        op.stream == Plan::legacy_stream ? held_in_blocking_streams_ : held_in_stream_[Plan::legacy_stream];
    return is_blocking(op.stream) && is_foreign(ordered) ? "the legacy stream" : "";
  }

  /// Returns whether the op's work may be held up.
  bool follow_work(const Op& op, bool is_behind) {
    const auto queue = plan_.rules.queue_of(op.work);
    const bool cannot_start =
        is_behind || is_all_work_held_ || (queue && is_queue_held_.at(static_cast<Index>(*queue)));
    const bool cannot_end = waits_[op.id] || (are_callbacks_held_ && op.callbacks > 0) ||
                            (are_kernels_held_ && op.work.kind == WorkKind::kernel);
    if (!cannot_start && !cannot_end) return false;
    const bool stays_in_queue = cannot_start || op.times > 1 || row_of(op.work.kind).blocks_queue_until_end;
    if (stays_in_queue && queue && contention_.queues)
      block(is_queue_held_.at(static_cast<Index>(*queue)), "a shared hardware queue");
    has_learnt_ |= !found_.work[op.id];
    found_.work[op.id] = true;
    held_in_stream_[op.stream].add(op.thread);
    held_anywhere_.add(op.thread);
    if (is_blocking(op.stream)) held_in_blocking_streams_.add(op.thread);
    if (op.kind == OpKind::record) is_event_held_[op.object] = true;
    return true;
  }

  void follow_call(const Op& op, bool is_behind, bool may_lack_room) {
    const Rules& rules = plan_.rules;
    const bool drains_gpu = may_have(op, DeviceWait::call) || rules.blocks_after_launch(op.call);
    if (drains_gpu) note_interference("a call that waits for the whole GPU");
    const bool waits_for_own_copy =
        op.kind == OpKind::copy && rules.call_waits_for(op.work.transfer) && found_.work[op.id];
    const bool waits_inside =
        drains_gpu || waits_for_own_copy || (is_sync(op.call) && is_behind) || may_lack_room;
    found_.steps[op.id] = waits_inside || may_be_locked_out(op);
    if (!waits_inside) return;
    for (const Call call : calls_of(op)) {
      keep_locked(plan_.claim_of(op, call), op.thread);
      if (rules.blocks_after_launch(call))
        keep_locked(rules.claim_after_launch(call, op.stream, plan_.streams[op.stream].traits.kind),
                    op.thread);
    }
  }

  void keep_locked(const Claim& claim, Index thread) {
    if (claim.holds == Lock::none) return;
    note_interference("the driver's lock");
    if (claim.stream != no_index) {
      has_learnt_ |= stream_locks_.emplace(claim.stream, thread).second;
      lockers_[claim.stream].add(thread);
    }
    if (rank_of(claim.holds) <= rank_of(strongest_lock_)) return;
    strongest_lock_ = claim.holds;
    has_learnt_ = true;
  }

  const Plan& plan_;
  const Contention& contention_;
  const std::vector<bool>& may_last_;
  HoldUps& found_;
  const Op* example_ = nullptr;
  bool has_learnt_ = true;
  /// By op: its work, or something inside it, has a wait that may last.
  std::vector<bool> waits_;
  std::vector<bool> is_event_held_;
  std::vector<Users> recorders_;
  /// By flag, how many of the threads' steps raise it. By stream, the threads that queue callbacks there.
  std::vector<Index> raisers_;
  std::vector<Users> callback_queuers_;
  std::set<Index> loop_starts_;
  /// By the first op of a loop: the streams that may be held up when a later round begins.
  std::map<Index, std::set<Index>> held_at_loop_start_;

  // The threads whose work may be held up.
  std::vector<Users> held_in_stream_;
  Users held_in_blocking_streams_;
  Users held_anywhere_;

  // What may be held up in every thread and stream.
  std::array<bool, queue_kinds> is_queue_held_{};
  bool are_kernels_held_ = false;
  bool are_callbacks_held_ = false;
  bool is_all_work_held_ = false;
  Backlog::Fillable fillable_;

  // What the calls that may never return keep of the driver's locks.
  Lock strongest_lock_ = Lock::none;
  /// By stream, the threads that may keep it locked; and each such pair of a stream and a thread.
  std::vector<Users> lockers_;
  std::set<std::pair<Index, Index>> stream_locks_;
};

}  // namespace

HoldUps::HoldUps(const Plan& plan, const Contention& contention, const Backlog& backlog,
                 const std::vector<bool>& may_last)
    : steps(plan.ops.size()), work(plan.ops.size()) {
  HoldUpFinder(plan, contention, may_last, *this).find(backlog);
}

}  // namespace streamjam::explore
