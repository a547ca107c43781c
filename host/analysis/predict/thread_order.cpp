#include "host/analysis/predict/thread_order.hpp"

namespace streamjam::watched {

ThreadOrder::ThreadOrder(const Dependencies& dependencies) {
  std::map<LockName, Index> life_of_lock;
  for (Id index = 0; index < dependencies.all.size(); ++index) {
    const Dependency& step = dependencies.all[index];
    if (step.time == 0) continue;
    const Index own = at(step.thread, step.time).life;
    const auto other = static_cast<Id>(step.object);
    if (step.kind == DependencyKind::made_thread) {
      at(other, 0);
      lives_at_[other].push_back(lives_.size());
      lives_.push_back({step.time, own});
    } else if (step.kind == DependencyKind::joined_thread) {
      const Index joined = at(other, step.time).life;
      lives_[own].joins.push_back({joined, step.time});
    } else if (dependencies.life_locks.contains(index)) {
      life_of_lock[lock_of(step)] = own;
    } else if (const auto owner = life_of_lock.find(lock_of(step));
               owner != life_of_lock.end() && owner->second != own) {
      // The step that takes the lock is the join, so it does not yet come after the thread's end.
      lives_[own].joins.push_back({owner->second, step.time + 1});
    }
  }
}

ThreadOrder::Moment ThreadOrder::at(Id thread, Stamp time) {
  auto& lives = lives_at_[thread];
  if (lives.empty()) {
    lives.push_back(lives_.size());
    lives_.emplace_back();
  }
  const auto later =
      std::ranges::upper_bound(lives, time, {}, [&](Index life) { return lives_[life].began; });
  return {*std::prev(later), time};
}

ThreadOrder::Past ThreadOrder::past_of(Moment moment) const {
  Past past;
  for (std::vector<Moment> open{moment}; !open.empty();) {
    const auto [life, time] = open.back();
    open.pop_back();
    const auto [known, is_new] = past.try_emplace(life, 0);
    const Stamp earlier = std::exchange(known->second, std::max(known->second, time));
    if (const auto maker = lives_[life].maker; maker && is_new) open.push_back({*maker, lives_[life].began});
    const auto& joins = lives_[life].joins;
    for (auto join = std::ranges::upper_bound(joins, earlier, {}, &Moment::time);
         join != joins.end() && join->time <= time; ++join)
      open.push_back({join->life, never});
  }
  return past;
}

bool ThreadOrder::is_before(Moment first, Moment second) {
  constexpr std::size_t most_remembered = 256;
  if (first.life == second.life) return first.time < second.time;
  const auto& joins = lives_[second.life].joins;
  const Index joined = std::ranges::upper_bound(joins, second.time, {}, &Moment::time) - joins.begin();
  if (pasts_.size() > most_remembered) pasts_.clear();
  const auto [past, is_new] = pasts_.try_emplace({second.life, joined});
  if (is_new) past->second = past_of(second);
  const auto known = past->second.find(first.life);
  return known != past->second.end() && first.time <= known->second;
}

}  // namespace streamjam::watched
