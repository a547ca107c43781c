#include "host/explore/lasting_waits.hpp"

#include <algorithm>
#include <map>

#include "host/explore/hazards.hpp"
#include "host/explore/nesting.hpp"
#include "host/explore/users.hpp"

namespace streamjam::explore {
namespace {

/// Proves that waits end, from what is known not to be held up.
class EndingProofs {
 public:
  EndingProofs(const Plan& plan, const Nesting& nesting, const HoldUps& hold_ups, Precedence& precedence)
      : plan_(plan),
        nesting_(nesting),
        hold_ups_(hold_ups),
        stuck_before_(plan.routines.size()),
        sure_value_(plan.flags.size()),
        mutexes_(plan.mutexes.size()) {
    for (Index routine = 0; routine < plan.routines.size(); ++routine) {
      auto& counts = stuck_before_[routine];
      counts.push_back(0);
      for (const Index id : plan.routines[routine])
        counts.push_back(counts.back() + (hold_ups.steps[id] ? 1 : 0));
      note_critical_sections(routine);
    }
    for (const Plan::Thread& thread : plan.threads) {
      for (const Index id : plan.routines[thread.routine]) note_raises(plan.ops[id]);
    }
    for (MutexFacts& mutex : mutexes_) mutex.always_comes_free = always_comes_free(mutex, precedence);
  }

  [[nodiscard]] bool is_sure_to_end(const Op& op) const {
    if (op.kind == OpKind::lock) return mutexes_[op.object].always_comes_free;
    return op.waits != no_index &&
           (sure_value_[op.waits] >= op.total * op.count || is_served_by_own_thread(op));
  }

 private:
  struct MutexFacts {
    std::vector<const Op*> locks;
    /// The locks after which the holder may be held up before it unlocks.
    std::vector<const Op*> lasting_holds;
    Users actors;
    /// Each lock has an unlock in the same round of every loop, with no other lock of this mutex between.
    bool is_unlocked_in_turn = true;
    bool always_comes_free = false;
  };

  struct Raiser {
    const Op* step;
    std::uint64_t in_all;
  };

  /// This is decided for the whole mutex. If any lock of it may wait for ever, the order of all of them
  /// matters.
  static bool always_comes_free(const MutexFacts& mutex, Precedence& precedence) {
    const auto keeps_nobody_waiting = [&](const Op* hold) {
      return std::ranges::all_of(mutex.locks, [&](const Op* lock) {
        return lock->actor == hold->actor || precedence.is_over_before(*lock, *hold);
      });
    };
    return mutex.is_unlocked_in_turn &&
           (!mutex.actors.are_several() || std::ranges::all_of(mutex.lasting_holds, keeps_nobody_waiting));
  }

  [[nodiscard]] bool runs_through(Index routine, Index first, Index last) const {
    return stuck_before_[routine][first] == stuck_before_[routine][last + 1];
  }

  void note_critical_sections(Index routine) {
    std::map<Index, Index> lock_of;
    for (const Index id : plan_.routines[routine]) {
      const Op& op = plan_.ops[id];
      if (row_of(op.kind).object != OpObject::mutex) continue;
      MutexFacts& mutex = mutexes_[op.object];
      mutex.actors.add(op.actor);
      if (op.kind == OpKind::lock) {
        mutex.locks.push_back(&op);
        mutex.is_unlocked_in_turn &= lock_of.emplace(op.object, id).second;
        continue;
      }
      const Index lock = lock_of.at(op.object);
      lock_of.erase(op.object);
      mutex.is_unlocked_in_turn &= nesting_.loop[lock] == nesting_.loop[id];
      if (!runs_through(routine, nesting_.place[lock] + 1, nesting_.place[id]))
        mutex.lasting_holds.push_back(&plan_.ops[lock]);
    }
    for (const auto& [mutex, lock] : lock_of) mutexes_[mutex].is_unlocked_in_turn = false;
  }

  /// The first and last place of the outermost loop that holds the step but not the place `outside`. If there
  /// is no such loop, both are the step's own place.
  [[nodiscard]] std::pair<Index, Index> span_around(const Op& step, Index outside) const {
    std::pair span{nesting_.place[step.id], nesting_.place[step.id]};
    for (Index loop = nesting_.loop[step.id]; loop != no_index; loop = nesting_.loop[loop]) {
      if (outside >= plan_.ops[loop].object && outside <= nesting_.place[loop]) break;
      span = {plan_.ops[loop].object, nesting_.place[loop]};
    }
    return span;
  }

  void note_raises(const Op& step) {
    const bool is_sure = !hold_ups_.work[step.id] && runs_through(plan_.threads[step.thread].routine, 0,
                                                                  span_around(step, no_index).second);
    for (const Raise& raise : step.raises) {
      raisers_[{raise.flag, step.thread}].push_back({&step, raise.amount * step.total});
      if (is_sure) sure_value_[raise.flag] += raise.amount * step.total;
    }
  }

  /// One step that raises enough in all does so in each round of the loops that it shares with the waiter.
  [[nodiscard]] bool is_served_by_own_thread(const Op& waiter) const {
    constexpr std::ptrdiff_t most_tried_each_way = 8;
    const auto found = raisers_.find({waiter.waits, waiter.thread});
    if (found == raisers_.end()) return false;
    const Op& step = plan_.ops[nesting_.step[waiter.id]];
    const auto& raisers = found->second;
    const auto next =
        std::ranges::upper_bound(raisers, nesting_.place[step.id], {},
                                 [&](const Raiser& raiser) { return nesting_.place[raiser.step->id]; });
    return std::any_of(next - std::min(most_tried_each_way, next - raisers.begin()),
                       next + std::min(most_tried_each_way, raisers.end() - next), [&](const Raiser& raiser) {
                         return raiser.in_all >= waiter.total * waiter.count &&
                                takes_effect(*raiser.step, step);
                       });
  }

  /// Whether the raiser's share for this round is sure to come, once the wait in `step` has begun.
  [[nodiscard]] bool takes_effect(const Op& raiser, const Op& step) const {
    const Index own = nesting_.place[step.id];
    const Index other = nesting_.place[raiser.id];
    if (other < own)
      return !hold_ups_.work[raiser.id] || (queues_work(step.kind) && raiser.lane == step.lane);
    if (other == own || !queues_work(step.kind) || hold_ups_.work[raiser.id]) return false;
    const auto [first, last] = span_around(step, other);
    // A call that has queued its only work returns, unless it is made to wait for that work.
    const bool has_returned = last == own && step.times == 1 && !plan_.rules.blocks_after_launch(step.call) &&
                              step.kernel.set_ups.empty();
    return runs_through(plan_.threads[step.thread].routine, has_returned ? own + 1 : first,
                        span_around(raiser, own).second);
  }

  const Plan& plan_;
  const Nesting& nesting_;
  const HoldUps& hold_ups_;
  /// For each place of each routine, how many earlier steps may be held up.
  std::vector<std::vector<Index>> stuck_before_;
  /// By flag: a value that it reaches in every schedule.
  std::vector<std::uint64_t> sure_value_;
  /// By flag and thread, in the thread's order.
  std::map<std::pair<Index, Index>, std::vector<Raiser>> raisers_;
  std::vector<MutexFacts> mutexes_;
};

}  // namespace

std::vector<bool> all_waits(const Plan& plan) {
  std::vector<bool> waits(plan.ops.size());
  for (const Op& op : plan.ops) waits[op.id] = may_wait(op);
  return waits;
}

LastingWaits narrow_down(const Plan& plan, const Contention& contention, const Backlog& backlog,
                         Precedence& precedence, std::vector<bool> may_last) {
  // Each pass reads the whole plan. To stop early only leaves more waits marked.
  constexpr Index most_ops_read = 2'000'000;
  const Nesting nesting(plan);
  for (Index ops_read = 0;; ops_read += plan.ops.size()) {
    HoldUps hold_ups(plan, contention, backlog, may_last);
    const EndingProofs proofs(plan, nesting, hold_ups, precedence);
    auto still = may_last;
    for (const Op& op : plan.ops) still[op.id] = may_last[op.id] && !proofs.is_sure_to_end(op);
    if (still == may_last || ops_read > most_ops_read) return {std::move(may_last), std::move(hold_ups)};
    may_last = std::move(still);
  }
}

}  // namespace streamjam::explore
