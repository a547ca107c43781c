#include "host/analysis/predict/hand_overs.hpp"

namespace streamjam::watched {

std::set<Id> sites_before_hand_overs(const Dependencies& dependencies) {
  const auto& all = dependencies.all;
  // By thread and object: when the thread last began to use the object in a new way.
  std::map<std::pair<Id, LockName>, Stamp> latest_use;
  std::map<LockName, const Dependency*> first_sharer;
  for (const Dependency& step : all) {
    const bool is_lock = step.kind == DependencyKind::lock;
    // A lock that is taken inside another is no way out of the thread.
    if (step.kind == DependencyKind::wake || (is_lock && held_by(step).empty()))
      latest_use[{step.thread, lock_of(step)}] = step.time;
    if (is_lock && !step.is_private) first_sharer.try_emplace(lock_of(step), &step);
  }
  std::set<Id> sites;
  for (const Dependency& step : all) {
    if (!step.is_private || dependencies.globals.contains(step.object)) continue;
    const auto sharer = first_sharer.find(lock_of(step));
    if (sharer == first_sharer.end()) continue;
    const auto is_the_way = [&](Id recent) {
      const auto use =
          recent != no_id ? latest_use.find({step.thread, lock_of(all[recent])}) : latest_use.end();
      return use != latest_use.end() && use->second > step.time && use->second < sharer->second->time;
    };
    if (std::ranges::any_of(sharer->second->recent, is_the_way)) sites.insert(step.site);
  }
  return sites;
}

}  // namespace streamjam::watched
