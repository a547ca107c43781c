#include "host/analysis/predict/parties.hpp"

namespace streamjam::watched {
namespace {

using Kind = Resource::Kind;
using KeptBy = std::map<Id, std::vector<Party::Kept>>;

Resource resource_of_lock(const Dependency& taken) {
  return taken.wait == WaitKind::gil ? Resource{Kind::gil} : Resource{Kind::lock, taken.object, taken.serial};
}

/// The dependencies that took the locks which a thread needed on its way to a wake-up.
std::map<LockName, Id> locks_before(const Dependency& wake, const std::vector<Dependency>& all) {
  std::map<LockName, Id> locks;
  for (const auto held : held_by(wake)) locks[lock_of(all[held.taken])] = held.taken;
  for (const Id taken : wake.recent) {
    if (taken != no_id && all[taken].kind == DependencyKind::lock) locks[lock_of(all[taken])] = taken;
  }
  return locks;
}

/// A step keeps a wake-up back only if every wake-up of that object needed its lock. Otherwise another
/// could end the wait.
KeptBy wake_ups_kept(const std::vector<Dependency>& all) {
  std::map<std::uint64_t, std::vector<Id>> wakes;
  for (Id index = 0; index < all.size(); ++index) {
    if (all[index].kind == DependencyKind::wake) wakes[all[index].object].push_back(index);
  }
  KeptBy kept;
  for (const auto& [object, of_object] : wakes) {
    std::map<LockName, std::vector<std::pair<Id, Id>>> needs;
    for (const Id wake : of_object) {
      for (const auto& [lock, taken] : locks_before(all[wake], all)) needs[lock].emplace_back(taken, wake);
    }
    for (const auto& [lock, needers] : needs) {
      if (needers.size() < of_object.size()) continue;
      for (const auto& [taken, wake] : needers) kept[taken].push_back({{Kind::wake_up, object}, wake});
    }
  }
  return kept;
}

/// By the site that queues a callback: the locks that its thread holds from then until it has synced.
KeptBy guards_of_callbacks(const std::vector<Dependency>& all) {
  std::set<Id> held_across_sync;
  for (const Dependency& step : all) {
    if (step.kind != DependencyKind::call || !is_sync(step.call) || !step.has_unsynced_callback) continue;
    for (const auto held : held_by(step)) held_across_sync.insert(held.taken);
  }
  KeptBy guards;
  for (const Dependency& step : all) {
    if (step.kind != DependencyKind::call || step.call != Call::host_function) continue;
    for (const auto held : held_by(step)) {
      if (held_across_sync.contains(held.taken) && all[held.taken].wait != WaitKind::read_lock)
        guards[step.site].push_back({.resource = resource_of_lock(all[held.taken]), .is_only_a_guard = true});
    }
  }
  return guards;
}

class PartyMaker {
 public:
  PartyMaker(const std::vector<Dependency>& all, const Rules& rules, ThreadOrder& order)
      : all_(all), rules_(rules), order_(order) {}

  std::vector<Party> make() && {
    for (Id index = 0; index < all_.size(); ++index) {
      const Dependency& step = all_[index];
      if (step.time == 0 || !step.can_block) continue;
      if (step.kind == DependencyKind::lock) add_lock(index);
      if (step.kind == DependencyKind::call) add_call(index);
      if (step.kind != DependencyKind::wait) continue;
      add(index, step.wait == WaitKind::join
                     ? Resource{Kind::thread_end, order_.at(static_cast<Id>(step.object), step.time).life}
                     : Resource{Kind::wake_up, step.object});
    }
    return std::move(parties_);
  }

 private:
  Party& add(Id index, Resource wants) {
    const Dependency& step = all_[index];
    Party party{index, order_.at(step.thread, step.time), wants, step.wait == WaitKind::read_lock};
    for (const auto held : held_by(step)) {
      const Dependency& taken = all_[held.taken];
      party.keeps.push_back(
          {resource_of_lock(taken), held.taken, taken.wait == WaitKind::read_lock, held.has_waited});
    }
    if (step.has_gil) party.keeps.push_back({{Kind::gil}});
    party.keeps.push_back({is_in_callback(step) ? Resource{Kind::gpu_work, step.domain}
                                                : Resource{Kind::thread_end, party.moment.life}});
    for (const auto& [kept, key] : {std::pair{&wake_ups_, index}, {&guards_, step.queued_at}}) {
      if (const auto found = kept->find(key); found != kept->end())
        party.keeps.insert(party.keeps.end(), found->second.begin(), found->second.end());
    }
    return parties_.emplace_back(std::move(party));
  }

  void add_lock(Id index) {
    const Dependency& step = all_[index];
    const auto is_the_same = [&](Dependency::Held held) {
      return lock_of(all_[held.taken]) == lock_of(step);
    };
    // A spin lock has no room for a mark, so it cannot be told from an earlier one at its address.
    if (step.wait != WaitKind::spin_lock && std::ranges::none_of(held_by(step), is_the_same))
      add(index, resource_of_lock(step));
  }

  void add_call(Id index) {
    const Dependency& step = all_[index];
    const CallRule& rule = rules_.of(step.call);
    const bool waits_for_device = rule.device_wait == DeviceWait::call;
    if (waits_for_device || is_sync(step.call) || step.call == Call::copy || step.call == Call::legacy_copy ||
        rules_.blocks_after_launch(step.call)) {
      Party& party = add(index, {Kind::gpu_work, step.domain});
      if (waits_for_device && rule.holds == Lock::submissions)
        party.keeps.push_back({{Kind::driver_lock, step.domain}});
    } else if (rule.needs != Lock::none) {
      add(index, {Kind::driver_lock, step.domain});
    }
  }

  const std::vector<Dependency>& all_;
  const Rules& rules_;
  ThreadOrder& order_;
  KeptBy wake_ups_ = wake_ups_kept(all_);
  KeptBy guards_ = guards_of_callbacks(all_);
  std::vector<Party> parties_;
};

/// Returns whether it dropped any.
bool drop_loose_ends(std::vector<Party>& parties) {
  std::set<Resource> wanted;
  std::set<Resource> kept;
  for (const Party& party : parties) {
    wanted.insert(party.wants);
    for (const auto& each : party.keeps) kept.insert(each.resource);
  }
  return std::erase_if(parties, [&](const Party& party) {
           return !kept.contains(party.wants) || std::ranges::none_of(party.keeps, [&](const auto& each) {
             return wanted.contains(each.resource);
           });
         }) > 0;
}

}  // namespace

std::vector<Party> find_parties(const Dependencies& dependencies, const Rules& rules, ThreadOrder& order) {
  // This only saves the search time, so a long chain of locks need not be dropped to its end.
  constexpr int most_rounds = 8;
  auto parties = PartyMaker(dependencies.all, rules, order).make();
  for (int round = 0; round < most_rounds && drop_loose_ends(parties); ++round) {
  }
  return parties;
}

}  // namespace streamjam::watched
