#include "host/analysis/diagnose/describe.hpp"

#include <algorithm>
#include <array>

#include "host/analysis/diagnose/fixes.hpp"
#include "host/analysis/diagnose/pending.hpp"
#include "host/analysis/diagnose/wording.hpp"

namespace streamjam {
namespace {

using Cycle = std::vector<Knot::Link>;

bool ends_unseen(const Cycle& cycle) {
  return cycle.back().need.wait == Wait::unseen;
}

/// Drops the links that a reader does not need, and starts a cycle at a wait that the program itself made.
Cycle readable(Cycle cycle, const Waits& waits) {
  const Points& points = waits.points;
  std::erase_if(cycle, [](const Knot::Link& link) { return link.need.wait == Wait::part; });
  // In a watched program, the culprit is the thread that blocks in CUDA while the cycle needs it on the host.
  const auto is_culprit = [&](const Knot::Link& link) {
    const Index actor = points.actor_of(link.need.waiter);
    return actor != no_index && link.need.wait != Wait::host &&
           std::ranges::any_of(cycle, [&](const Knot::Link& other) {
             return other.need.wait == Wait::host && other.on == Points::goes_on(actor);
           });
  };
  const auto rank = [&](const Knot::Link& link) {
    const bool is_work = points.work_of(link.need.waiter) != no_index;
    return std::tuple{!is_culprit(link), link.need.wait != Wait::flag, link.need.wait == Wait::stream_order,
                      !is_work, link.need.waiter};
  };
  if (!ends_unseen(cycle)) std::ranges::rotate(cycle, std::ranges::min_element(cycle, {}, rank));
  Cycle shown;
  for (const Knot::Link& link : cycle) {
    if (!shown.empty() && link.need.wait == Wait::stream_order &&
        shown.back().need.wait == Wait::stream_order) {
      shown.back().on = link.on;
    } else {
      shown.push_back(link);
    }
  }
  return shown;
}

void say_who_holds_the_gil(std::vector<Edge>& edges, const Cycle& cycle) {
  for (Index place = 0; place < cycle.size(); ++place) {
    Edge& next = edges[(place + 1) % edges.size()];
    if (cycle[place].need.cause == Cause::gil && cycle[place].on != no_index)
      next.why.insert(0, next.why.starts_with("is ") ? "holds the GIL, " : "holds the GIL, and ");
  }
}

/// The round of the first waiter that is in a loop.
std::uint64_t round_of(const Cycle& cycle, const Waits& waits) {
  for (const auto& [need, on] : cycle) {
    const Index actor = waits.points.actor_of(need.waiter);
    const auto round = actor != no_index ? waits.snapshot.actors[actor].round
                                         : waits.snapshot.work[waits.points.work_of(need.waiter)].round;
    if (round) return *round;
  }
  return 1;
}

}  // namespace

std::vector<Cause> in_listing_order(const std::vector<Cause>& causes) {
  // Users' scripts may rely on this order. A cause that is not named here comes after all of these.
  static constexpr std::array order{
      Cause::legacy_stream,     Cause::implicit_sync,    Cause::lazy_loading,         Cause::queue_aliasing,
      Cause::launch_queue_full, Cause::occupancy,        Cause::host_callback,        Cause::blocking_copy,
      Cause::launch_blocking,   Cause::lock_order,       Cause::missing_signal,       Cause::circular_wait,
      Cause::unordered_access,  Cause::capture_conflict, Cause::no_progress_guarantee};
  std::vector<Cause> listed;
  for (const Cause cause : causes) {
    if (std::ranges::count(listed, cause) == 0) listed.push_back(cause);
  }
  std::ranges::stable_sort(listed, {}, [](Cause cause) { return std::ranges::find(order, cause); });
  return listed;
}

std::vector<Cause> causes_on(const Cycle& cycle, const Waits& waits) {
  if (cycle.front().on == no_index && !ends_unseen(cycle)) return {Cause::missing_signal};
  std::vector<Cause> causes;
  Index mutexes = 0;
  for (const auto& [need, on] : cycle) {
    if (need.cause) causes.push_back(*need.cause);
    const Index actor = waits.points.actor_of(need.waiter);
    if (actor != no_index && waits.snapshot.actors[actor].is_callback) causes.push_back(Cause::host_callback);
    mutexes += is_for_a_lock(need, waits.snapshot) && need.cause != Cause::gil ? 1 : 0;
  }
  if (ends_unseen(cycle)) return in_listing_order(causes);
  if (mutexes > 1 || mutexes == cycle.size()) causes.push_back(Cause::lock_order);
  if (causes.empty()) return {Cause::circular_wait};
  return in_listing_order(causes);
}

Finding describe(Verdict verdict, const Waits& waits, const Cycle& links) {
  const Cycle cycle = readable(links, waits);
  Finding finding{.verdict = verdict, .causes = causes_on(cycle, waits), .round = round_of(cycle, waits)};
  for (const Knot::Link& link : cycle) finding.cycle.push_back(edge_of(link, waits));
  say_who_holds_the_gil(finding.cycle, cycle);
  disambiguate_labels(finding.cycle, cycle, waits);
  finding.fixes = fixes_for(cycle, finding.causes, waits);
  finding.pending = list_pending(waits, cycle);
  return finding;
}

}  // namespace streamjam
