#include "host/analysis/predict/cycles.hpp"

#include "host/analysis/predict/hand_overs.hpp"

namespace streamjam::watched {
namespace {

bool is_exclusive(const Resource& resource) {
  return resource.kind == Resource::Kind::lock || resource.kind == Resource::Kind::gil ||
         resource.kind == Resource::Kind::driver_lock;
}

bool share_a_lock(const Party& one, const Party& other) {
  return std::ranges::any_of(one.keeps, [&](const Party::Kept& own) {
    return is_exclusive(own.resource) && std::ranges::any_of(other.keeps, [&](const Party::Kept& others) {
             return own.resource == others.resource && !(own.is_shared && others.is_shared);
           });
  });
}

class CycleSearch {
 public:
  CycleSearch(const Dependencies& dependencies, const Rules& rules)
      : dependencies_(dependencies),
        order_(dependencies),
        parties_(find_parties(dependencies, rules, order_)) {
    for (const Party& party : parties_) {
      for (const Party::Kept& kept : party.keeps) {
        if (!kept.is_only_a_guard) keepers_[kept.resource].push_back({&party, &kept});
      }
    }
    if (!parties_.empty()) early_sites_ = sites_before_hand_overs(dependencies);
  }

  Cycles run() && {
    for (length_ = 2; length_ <= Cycles::longest; ++length_) {
      for (const Party& first : parties_) {
        path_ = {{&first, nullptr}};
        extend();
      }
    }
    result_.is_complete = !is_spent();
    return std::move(result_);
  }

 private:
  struct Keeper {
    const Party* party;
    const Party::Kept* kept;
  };

  [[nodiscard]] const Dependency& step_of(const Party& party) const {
    return dependencies_.all[party.dependency];
  }

  [[nodiscard]] bool is_spent() const {
    constexpr std::uint64_t most_looks = 3'000'000;
    constexpr std::size_t most_cycles = 64;
    return looks_ > most_looks || result_.found.size() >= most_cycles;
  }

  /// The first party is the earliest of its cycle, so each cycle is found once.
  void extend() {
    const Party& last = *path_.back().party;
    const auto keepers = keepers_.find(last.wants);
    if (keepers == keepers_.end()) return;
    const bool must_close = path_.size() == length_;
    const Party* const first = path_.front().party;
    for (auto next = std::ranges::lower_bound(keepers->second, first, {}, &Keeper::party);
         next != keepers->second.end() && (!must_close || next->party == first) && !is_spent(); ++next) {
      ++looks_;
      if (!blocks(*next, last)) continue;
      if (must_close) {
        path_.front() = *next;
        note_cycle();
      } else if (std::ranges::all_of(path_,
                                     [&](Keeper other) { return can_meet(*other.party, *next->party); })) {
        path_.push_back(*next);
        extend();
        path_.pop_back();
      }
    }
  }

  [[nodiscard]] bool blocks(Keeper keeper, const Party& waiter) const {
    if (keeper.kept->is_shared && waiter.wants_shared) return false;
    if (waiter.wants.kind != Resource::Kind::gpu_work) return true;
    const Dependency& callback = step_of(*keeper.party);
    const Dependency& call = step_of(waiter);
    const auto& streams = dependencies_.streams;
    if (call.stream >= streams.size() || callback.stream >= streams.size())
      return call.call != Call::event_sync;
    // A kernel's first launch has a stream too, but waits for all of them.
    return call.stream == callback.stream || is_first_use(call.call) ||
           Rules::legacy_orders(streams[call.stream], streams[callback.stream]);
  }

  ThreadOrder::Moment queueing_of(const Party& callback) {
    return order_.at(step_of(callback).queuer, step_of(callback).queued);
  }

  /// A callback comes after its queueing, and may run at any later time.
  bool is_before(const Party& first, const Party& second) {
    if (is_in_callback(step_of(first))) return false;
    const auto later = is_in_callback(step_of(second)) ? queueing_of(second) : second.moment;
    return first.moment.life != later.life && order_.is_before(first.moment, later);
  }

  /// Whether the thread that makes a call has seen to it that none of its own callbacks is pending.
  [[nodiscard]] bool has_waited_for(const Party& caller, const Party& callback) const {
    const Dependency& call = step_of(caller);
    return call.kind == DependencyKind::call && step_of(callback).queuer == call.thread &&
           !call.has_unsynced_callback;
  }

  bool can_meet(const Party& one, const Party& other) {
    return one.moment.life != other.moment.life && !share_a_lock(one, other) && !has_waited_for(one, other) &&
           !has_waited_for(other, one) && !is_before(one, other) && !is_before(other, one);
  }

  [[nodiscard]] bool is_before_hand_over(Id dependency) const {
    if (dependency == no_id) return false;
    const Dependency& step = dependencies_.all[dependency];
    return step.is_private && early_sites_.contains(step.site);
  }

  bool is_doubtful(Keeper keeper) {
    const Party& party = *keeper.party;
    // Before it joins or syncs, the thread has waited under that lock, most likely until the other thread or
    // the callback was done with it.
    const bool joins_or_syncs =
        party.wants.kind == Resource::Kind::thread_end || step_of(party).kind == DependencyKind::call;
    if (joins_or_syncs && keeper.kept->has_waited) return true;
    if (is_before_hand_over(party.dependency) || is_before_hand_over(keeper.kept->through)) return true;
    // A thread mostly waits for its callbacks before it ends.
    return is_in_callback(step_of(party)) && std::ranges::any_of(path_, [&](Keeper other) {
             return order_.is_before({queueing_of(party).life, never}, other.party->moment);
           });
  }

  void note_cycle() {
    Cycle cycle;
    std::multiset<Id> sites;
    for (const Keeper keeper : path_) {
      cycle.links.push_back({keeper.party->dependency, *keeper.kept, keeper.party->wants});
      cycle.is_doubtful = cycle.is_doubtful || is_doubtful(keeper);
      sites.insert(step_of(*keeper.party).site);
    }
    const auto [known, is_new] = places_.try_emplace(sites, result_.found.size());
    if (is_new) {
      result_.found.push_back(std::move(cycle));
    } else if (result_.found[known->second].is_doubtful && !cycle.is_doubtful) {
      result_.found[known->second] = std::move(cycle);
    }
  }

  const Dependencies& dependencies_;
  ThreadOrder order_;
  std::vector<Party> parties_;
  /// In the order of the parties.
  std::map<Resource, std::vector<Keeper>> keepers_;
  std::set<Id> early_sites_;

  std::size_t length_ = 0;
  std::vector<Keeper> path_;
  std::uint64_t looks_ = 0;
  std::map<std::multiset<Id>, Index> places_;
  Cycles result_;
};

}  // namespace

Cycles find_cycles(const Dependencies& dependencies, const Rules& rules) {
  return CycleSearch(dependencies, rules).run();
}

}  // namespace streamjam::watched
