#include "host/analysis/diagnose/waits.hpp"

namespace streamjam {
namespace {

using Activity = Snapshot::Activity;

/// By flag: all that could still raise it. An actor counts with every step that it has left.
std::vector<Index> add_flag_supplies(Waits& waits) {
  const Snapshot& snapshot = waits.snapshot;
  std::vector<std::vector<Supplier>> suppliers(snapshot.flags.size());
  for (Index index = 0; index < snapshot.work.size(); ++index) {
    const Snapshot::Work& work = snapshot.work[index];
    if (work.announces)
      suppliers[work.announces->flag].push_back({waits.points.starts(index), work.announces->amount});
    for (const Raise& raise : work.raises_at_end)
      suppliers[raise.flag].push_back({waits.points.ends(index), raise.amount});
  }
  for (Index actor = 0; actor < snapshot.actors.size(); ++actor) {
    for (const Raise& raise : snapshot.actors[actor].will_raise) {
      suppliers[raise.flag].push_back({Points::goes_on(actor), raise.amount});
    }
  }
  std::vector<Index> supplies;
  supplies.reserve(suppliers.size());
  for (auto& of_flag : suppliers) supplies.push_back(waits.graph.add_supply(std::move(of_flag)));
  return supplies;
}

void add_mutex_wait(Waits& waits, Index actor) {
  const Index mutex = waits.snapshot.actors[actor].mutex;
  const Index owner = waits.snapshot.mutexes[mutex].owner;
  if (owner == no_index) return;
  const Snapshot::Actor& holder = waits.snapshot.actors[owner];
  const Need need{.waiter = Points::goes_on(actor), .wait = Wait::mutex, .subject = mutex};
  if (holder.activity != Activity::ended) {
    waits.graph.add(need, Points::goes_on(owner));
  } else if (!holder.is_callback) {
    waits.graph.add_any(need, {});
  }
}

/// The supply of a signal that any thread could send. Threads that themselves wait on the host are left out,
/// since one of these others must move before they can.
/// Callbacks in `barred_stream` are left out if any thread could send the signal.
Index add_supply_of_signals(Waits& waits, Index barred_stream) {
  const Snapshot& snapshot = waits.snapshot;
  std::vector<Supplier> suppliers;
  for (Index actor = 0; actor < snapshot.actors.size(); ++actor) {
    const Activity activity = snapshot.actors[actor].activity;
    if (activity != Activity::host_wait && activity != Activity::ended)
      suppliers.push_back({Points::goes_on(actor)});
  }
  if (suppliers.empty()) barred_stream = no_index;
  for (Index index = 0; index < snapshot.work.size(); ++index) {
    const Snapshot::Work& work = snapshot.work[index];
    if (work.traits.kind == WorkKind::callback && !work.has_started() && work.stream != barred_stream)
      suppliers.push_back({waits.points.starts(index)});
  }
  return waits.graph.add_supply(std::move(suppliers));
}

void add_host_waits(Waits& waits) {
  const Snapshot& snapshot = waits.snapshot;
  if (snapshot.host_waits.empty()) return;
  const Index signals = add_supply_of_signals(waits, no_index);
  for (Index actor = 0; actor < snapshot.actors.size(); ++actor) {
    // A callback cannot get its signal from one that is queued behind it.
    const Index work = snapshot.actors[actor].performs;
    const Index supply =
        work == no_index ? signals : add_supply_of_signals(waits, snapshot.work[work].stream);
    for (const Index index : snapshot.actors[actor].host_waits) {
      const Snapshot::HostWait& wait = snapshot.host_waits[index];
      Need need{.waiter = Points::goes_on(actor), .wait = Wait::host, .subject = index, .supply = supply};
      if (wait.kind == WaitKind::gil) need.cause = Cause::gil;
      if (wait.ender == no_index) {
        waits.graph.add(need);
      } else if (snapshot.actors[wait.ender].activity == Activity::ended) {
        waits.graph.add_any(need, {});
      } else {
        waits.graph.add(need, Points::goes_on(wait.ender));
      }
    }
  }
}

}  // namespace

void add_program_waits(Waits& waits) {
  const Snapshot& snapshot = waits.snapshot;
  const Points& points = waits.points;
  add_host_waits(waits);
  const auto supplies = add_flag_supplies(waits);
  const auto wait_for_flag = [&](Point waiter, Wait wait, const Snapshot::FlagWait& wanted) {
    const auto value = snapshot.flags[wanted.flag].value;
    if (value >= wanted.target) return;
    waits.graph.add({.waiter = waiter,
                     .wait = wait,
                     .subject = wanted.flag,
                     .amount = wanted.target - value,
                     .supply = supplies[wanted.flag]});
  };

  for (Index index = 0; index < snapshot.work.size(); ++index) {
    waits.graph.add({points.ends(index)}, points.starts(index));
    if (const auto& wanted = snapshot.work[index].waits) {
      waits.graph.add({points.ends(index)}, points.passes(index));
      wait_for_flag(points.passes(index), Wait::flag, *wanted);
    }
  }

  for (Index index = 0; index < snapshot.actors.size(); ++index) {
    const Snapshot::Actor& actor = snapshot.actors[index];
    const Point goes_on = Points::goes_on(index);
    if (actor.performs != no_index) waits.graph.add({points.ends(actor.performs)}, goes_on);
    if (!actor.is_waiting()) continue;
    if (actor.activity == Activity::lock) add_mutex_wait(waits, index);
    for (const auto& wanted : actor.waits) {
      wait_for_flag(goes_on, actor.activity == Activity::barrier ? Wait::barrier : Wait::flag, wanted);
    }
    for (const Index other : actor.awaited_actors) {
      const Snapshot::Actor& awaited = snapshot.actors[other];
      const bool would_count_as_blocked =
          awaited.activity == Activity::cuda_call || awaited.activity == Activity::lock;
      if (!would_count_as_blocked) waits.graph.add({goes_on, Wait::awaited_actor}, Points::goes_on(other));
    }
  }
}

}  // namespace streamjam
