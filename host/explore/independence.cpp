#include "host/explore/independence.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "host/explore/users.hpp"

namespace streamjam::explore {
namespace {

/// Decides which CUDA calls commute with every call of every other thread.
class CallIndependence {
 public:
  CallIndependence(const Plan& plan, bool queues_can_fill)
      : plan_(plan), in_stream_(plan.streams.size()), of_event_(plan.events.size()) {
    Users anyone;
    bool far_reaching = false;
    bool can_fail = false;
    for (const Op& op : plan.ops) {
      if (!calls_cuda(op.kind)) continue;
      anyone.add(op.thread);
      can_fail |= row_of(op.kind).can_break_calls || op.checks_lifetime;
      far_reaching |= reaches_other_streams(op, queues_can_fill);
      if (uses_event(op)) of_event_[op.object].add(op.thread);
      if (op.stream == no_index) continue;
      in_stream_[op.stream].add(op.thread);
      if (is_blocking(op.stream)) in_blocking_streams_.add(op.thread);
    }
    all_interfere_ = far_reaching && anyone.are_several();
    syncs_interfere_ = can_fail && anyone.are_several();
    for (const Op& op : plan.ops) {
      if (queues_work(op.kind)) submitters_[op.stream].add(op.thread);
    }
  }

  [[nodiscard]] bool holds_for(const Op& op) const {
    const bool only_waits = is_sync(op.call) && row_of(op.kind).commutes != Commutes::with_nothing &&
                            plan_.rules.of(op.call) == CallRule{.unsafe_in_capture = true};
    if ((only_waits ? syncs_interfere_ : all_interfere_) ||
        (uses_event(op) && of_event_[op.object].include_other_than(op.thread)))
      return false;
    if (op.stream == no_index) return true;
    if (op.stream == Plan::legacy_stream) return !in_blocking_streams_.include_other_than(op.thread);
    if (!queues_work(op.kind)) {
      const auto submitters = submitters_.find(op.stream);
      return submitters == submitters_.end() || !submitters->second.include_other_than(op.thread);
    }
    return !in_stream_[op.stream].include_other_than(op.thread) &&
           !(is_blocking(op.stream) && in_stream_[Plan::legacy_stream].include_other_than(op.thread));
  }

 private:
  static bool uses_event(const Op& op) { return row_of(op.kind).object == OpObject::event; }

  [[nodiscard]] bool is_blocking(Index stream) const {
    return Rules::legacy_orders(StreamKind::legacy, plan_.streams[stream].traits.kind);
  }

  /// Whether the call can wait for, lock out or break a call that shares no stream or event with it.
  [[nodiscard]] bool reaches_other_streams(const Op& op, bool queues_can_fill) const {
    const Rules& rules = plan_.rules;
    const Claim claim = plan_.claim_of(op, op.call);
    const bool full_queue_stops_it = queues_can_fill && claim.is_stopped_by(Lock::resources);
    const bool holds_more_when_full =
        queues_can_fill && queues_work(op.kind) && rank_of(claim.holds) > rank_of(Lock::resources);
    return rules.of(op.call).device_wait != DeviceWait::none ||
           row_of(op.kind).commutes == Commutes::with_nothing || op.checks_lifetime ||
           !op.kernel.set_ups.empty() || rules.blocks_after_launch(op.call) ||
           (op.kind == OpKind::copy && rules.call_waits_for(op.work.transfer)) || full_queue_stops_it ||
           holds_more_when_full;
  }

  const Plan& plan_;
  std::vector<Users> in_stream_;
  std::map<Index, Users> submitters_;
  std::vector<Users> of_event_;
  Users in_blocking_streams_;
  bool all_interfere_ = false;
  /// Whether even a sync that takes no lock can interfere with another thread's calls.
  bool syncs_interfere_ = false;
};

/// What is done while one mutex is held.
struct MutexUse {
  /// These are routines rather than threads, because a thread and its own callback can contend for a mutex.
  Users takers;
  bool guards_a_wait = false;
  std::set<Index> taken_inside;
};

void note_mutex_uses(const Plan& plan, Index routine, std::vector<MutexUse>& uses) {
  std::set<Index> held;
  for (const Index id : plan.routines[routine]) {
    const Op& op = plan.ops[id];
    if (op.kind == OpKind::unlock) held.erase(op.object);
    // A lock is judged later, by whether the mutex that it takes is harmless too.
    const bool is_brief = op.kind == OpKind::lock ||
                          (!calls_cuda(op.kind) && op.kind != OpKind::loop && !waits_on_host(op.kind));
    for (const Index mutex : held) {
      if (op.kind == OpKind::lock) uses[mutex].taken_inside.insert(op.object);
      uses[mutex].guards_a_wait |= !is_brief;
    }
    if (op.kind != OpKind::lock) continue;
    uses[op.object].takers.add(routine);
    held.insert(op.object);
  }
  for (const Index mutex : held) uses[mutex].guards_a_wait = true;
}

/// Returns, for each mutex, whether the order in which it is taken cannot matter. That holds if only one
/// thread or callback takes it, or if its holders only raise flags, sleep and take other harmless mutexes.
std::vector<bool> harmless_mutexes(const Plan& plan) {
  std::vector<MutexUse> uses(plan.mutexes.size());
  for (Index routine = 0; routine < plan.routines.size(); ++routine) note_mutex_uses(plan, routine, uses);

  std::vector<bool> harmless(uses.size());
  for (bool changed = true; std::exchange(changed, false);) {
    for (Index mutex = 0; mutex < uses.size(); ++mutex) {
      if (harmless[mutex] || uses[mutex].guards_a_wait) continue;
      harmless[mutex] =
          std::ranges::all_of(uses[mutex].taken_inside, [&](Index inner) { return harmless[inner]; });
      changed |= harmless[mutex];
    }
  }
  for (Index mutex = 0; mutex < uses.size(); ++mutex) {
    if (!uses[mutex].takers.are_several()) harmless[mutex] = true;
  }
  return harmless;
}

}  // namespace

std::vector<bool> independent_calls(const Plan& plan, bool queues_can_fill) {
  const CallIndependence independence(plan, queues_can_fill);
  std::vector<bool> independent(plan.ops.size());
  for (const Op& op : plan.ops) independent[op.id] = calls_cuda(op.kind) && independence.holds_for(op);
  return independent;
}

std::vector<bool> independent_host_steps(const Plan& plan) {
  const auto harmless = harmless_mutexes(plan);
  std::vector<bool> independent(plan.ops.size());
  for (const Op& op : plan.ops) {
    const OpRow& row = row_of(op.kind);
    independent[op.id] =
        row.commutes == Commutes::with_everything || (row.commutes == Commutes::with_unrelated_steps &&
                                                      row.object == OpObject::mutex && harmless[op.object]);
  }
  return independent;
}

}  // namespace streamjam::explore
