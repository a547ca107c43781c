#include "host/analysis/program/host_waits.hpp"

#include <algorithm>
#include <map>
#include <set>

namespace streamjam::watched {
namespace {

using Blocker = HostWaits::Blocker;

class EnderFinder {
 public:
  explicit EnderFinder(const Observation& observation) : threads_(observation.threads) {
    for (Id index = 0; index < threads_.size(); ++index) {
      const Observation::Thread& thread = threads_[index];
      for (const auto& hold : thread.holds) holders_.emplace(hold.object, std::pair{index, &hold});
      if (thread.id == 0) continue;
      ids_.insert(static_cast<std::uint64_t>(thread.id));
      by_handle_[thread.handle] = index;
      if (thread.wait.since != 0 && !thread.wait.has_deadline) waiters_.emplace(thread.wait.object, index);
    }
    is_forked_ = observation.is_forked;
  }

  [[nodiscard]] HostWaits::OfThread of(Id waiter) const {
    const Observation::Wait& wait = threads_[waiter].wait;
    HostWaits::OfThread found{true, row_of(wait.kind).ender};
    // Even a wait that has timed out must take its mutex again.
    if (wait.kind == WaitKind::condition) found.blockers = holders_of(wait.partner, WaitKind::mutex, waiter);
    if (wait.kind == WaitKind::condition)
      std::erase_if(found.blockers, [&](const Blocker& blocker) { return blocker.thread == waiter; });
    if (wait.has_deadline) found.ender = Ender::outside;
    if (found.ender == Ender::holder || found.ender == Ender::one_thread) {
      found.blockers = blockers_of(waiter, wait);
      if (found.blockers.empty()) found.ender = ender_with_no_holder(wait.kind);
    }
    if (found.ender == Ender::any_thread && wait.is_shared) found.ender = Ender::outside;
    return found;
  }

 private:
  /// Most such waits are about to end. But the trace can lack the holder of a lock, and Python's events and
  /// queues are locks that the waiter itself holds.
  static Ender ender_with_no_holder(WaitKind kind) {
    const bool is_lock = row_of(kind).ender == Ender::holder && kind != WaitKind::gil &&
                         kind != WaitKind::once && kind != WaitKind::spin_lock;
    return is_lock ? Ender::any_thread : Ender::outside;
  }

  [[nodiscard]] std::vector<Blocker> blockers_of(Id waiter, const Observation::Wait& wait) const {
    if (wait.kind == WaitKind::gil || wait.kind == WaitKind::python_lock) {
      if (wait.holder == no_id || wait.holder == waiter) return {};
      return {{wait.kind, wait.object, wait.holder, no_id, threads_[wait.holder].id == 0}};
    }
    if (wait.kind == WaitKind::join) {
      const auto joined = by_handle_.find(wait.object);
      return joined == by_handle_.end() ? std::vector<Blocker>()
                                        : std::vector<Blocker>{{wait.kind, 0, joined->second}};
    }
    if (wait.kind == WaitKind::condition_destroy) return waiters_on(wait, WaitKind::condition);
    auto holders = holders_of(wait.object, wait.kind, waiter);
    // A lock that prefers writers keeps a new reader behind one that waits.
    if (holders.empty() && wait.kind == WaitKind::read_lock && holders_.contains(wait.object))
      return waiters_on(wait, WaitKind::write_lock);
    const bool has_foreign_owner =
        wait.kind == WaitKind::mutex && wait.partner != 0 && !ids_.contains(wait.partner);
    if (holders.empty() && has_foreign_owner && is_forked_ && !wait.is_shared)
      return {{wait.kind, wait.object, no_id, no_id, true}};
    return holders;
  }

  /// A thread that has ended counts only if no live one holds the lock, since a robust mutex passes on.
  [[nodiscard]] std::vector<Blocker> holders_of(std::uint64_t lock, WaitKind kind, Id waiter) const {
    std::vector<Blocker> live;
    std::vector<Blocker> ended;
    for (auto [entry, end] = holders_.equal_range(lock); entry != end; ++entry) {
      const auto [holder, hold] = entry->second;
      if (kind == WaitKind::read_lock && hold->is_shared) continue;
      const bool has_ended = threads_[holder].id == 0;
      (has_ended ? ended : live).push_back({kind, lock, holder, hold->site, has_ended || holder == waiter});
    }
    return live.empty() ? ended : live;
  }

  [[nodiscard]] std::vector<Blocker> waiters_on(const Observation::Wait& wait, WaitKind kind) const {
    std::vector<Blocker> waiters;
    for (auto [entry, end] = waiters_.equal_range(wait.object); entry != end; ++entry) {
      if (threads_[entry->second].wait.kind == kind)
        waiters.push_back({wait.kind, wait.object, entry->second});
    }
    return waiters;
  }

  const std::vector<Observation::Thread>& threads_;
  bool is_forked_ = false;
  std::multimap<std::uint64_t, std::pair<Id, const Observation::HeldLock*>> holders_;
  /// The threads that wait with no deadline, by what they wait on.
  std::multimap<std::uint64_t, Id> waiters_;
  // These two are of live threads.
  std::map<std::uint64_t, Id> by_handle_;
  std::set<std::uint64_t> ids_;
};

bool has_callback_to_start(const Observation::Stream& stream) {
  return std::ranges::any_of(stream.work, [&](const Entry& work) {
    return work.kind == WorkKind::callback && work.entered != stream.facts.callback_started;
  });
}

}  // namespace

HostWaits::HostWaits(const Observation& observation, Duration dwell)
    : of(observation.threads.size()),
      is_anyone_free(!observation.has_waits),
      awaits_gpu(std::ranges::any_of(observation.streams, has_callback_to_start)) {
  const EnderFinder finder(observation);
  for (Id index = 0; index < of.size(); ++index) {
    const Observation::Thread& thread = observation.threads[index];
    if (!thread.serves_program()) continue;
    const Stamp since = thread.waiting_since(observation.now);
    if (since == never || (dwell > Duration::zero() && since + dwell.count() > observation.now)) {
      is_anyone_free = true;
    } else if (thread.is_waiting(observation.now)) {
      of[index] = finder.of(index);
      is_anyone_free = is_anyone_free || (of[index].ender == Ender::outside && of[index].blockers.empty());
    } else {
      awaits_gpu = true;
      // A thread that polls the GPU may stop doing so.
      is_anyone_free = is_anyone_free || thread.open_call(observation.now)->is_poll;
    }
  }
}

}  // namespace streamjam::watched
