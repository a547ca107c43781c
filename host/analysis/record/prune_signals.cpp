#include <map>

#include "host/analysis/record/pruning.hpp"

namespace streamjam::watched::pruning {
namespace {

/// Where a signal is set.
struct Origin {
  Index actor = 0;
  /// How many steps come before it, other than those that set signals.
  Index place = 0;
};

std::map<Index, Origin> origins_of_signals(const Script& script) {
  std::map<Index, Origin> origins;
  for (Index actor = 0; actor < script.actors.size(); ++actor) {
    // A callback comes after its stream's earlier work.
    Index place = script.actors[actor].is_callback() ? 1 : 0;
    for (const Step& step : script.actors[actor].steps) {
      if (step.action == Action::set) {
        origins[step.subject] = {actor, place};
      } else {
        ++place;
      }
    }
  }
  return origins;
}

void drop_needless_awaits(Script& script, Index actor, const std::map<Index, Origin>& origins) {
  auto& steps = script.actors[actor].steps;
  while (!script.actors[actor].is_callback() && !steps.empty() && steps.back().action == Action::await &&
         !steps.back().is_stuck)
    steps.pop_back();
  std::map<Index, Index> behind;
  // Of the awaits in a row that one actor ends, only the last is needed.
  std::map<Index, Index> in_this_row;
  std::vector<Step> kept;
  for (const Step& step : steps) {
    if (step.action != Action::await || step.is_stuck) {
      in_this_row.clear();
      kept.push_back(step);
      continue;
    }
    if (!origins.contains(step.subject)) continue;
    const Origin origin = origins.at(step.subject);
    if (origin.actor == actor || origin.place <= behind[origin.actor]) continue;
    behind[origin.actor] = origin.place;
    const auto [earlier, is_first] = in_this_row.try_emplace(origin.actor, kept.size());
    if (is_first) kept.emplace_back();
    kept[earlier->second] = step;
  }
  steps = std::move(kept);
}

}  // namespace

void drop_needless_signals(Script& script) {
  const auto origins = origins_of_signals(script);
  std::set<Index> awaited;
  for (Index actor = 0; actor < script.actors.size(); ++actor) {
    drop_needless_awaits(script, actor, origins);
    for (const Step& step : script.actors[actor].steps) {
      if (step.action == Action::await) awaited.insert(step.subject);
    }
  }
  erase_steps(script, [&](const Step& step) {
    return step.action == Action::set && !awaited.contains(step.subject);
  });
}

}  // namespace streamjam::watched::pruning
