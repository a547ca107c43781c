#include "host/analysis/diagnose/diagnose.hpp"

#include <algorithm>

#include "host/analysis/diagnose/describe.hpp"
#include "host/analysis/diagnose/pending.hpp"
#include "host/analysis/diagnose/waits.hpp"

namespace streamjam {
namespace {

/// Returns the knots that the strongest evidence can prove, trying weaker evidence only as far as `up_to`.
std::vector<Knot> best_supported_knots(const WaitGraph& graph, Evidence up_to) {
  if (std::ranges::count(graph.stuck_points(up_to), true) == 0) return {};
  for (const auto level : evidence_by_strength) {
    if (auto knots = graph.knots(level); !knots.empty() || level == up_to) return knots;
  }
  return {};
}

}  // namespace

std::vector<Deadlock> find_deadlocks(const Snapshot& snapshot, const Rules& rules) {
  const Waits waits(snapshot, rules);
  std::vector<Deadlock> deadlocks;
  for (Knot& knot : best_supported_knots(waits.graph, Evidence::by_elimination)) {
    Deadlock& deadlock = deadlocks.emplace_back();
    for (const Knot::Link& link : knot.cycle) {
      if (assumes_more(link.need.evidence, deadlock.evidence)) deadlock.evidence = link.need.evidence;
    }
    for (const Point point : knot.points) {
      const Index actor = waits.points.actor_of(point);
      auto& members = actor != no_index ? deadlock.actors : deadlock.work;
      const Index member = actor != no_index ? actor : waits.points.work_of(point);
      if (members.empty() || members.back() != member) members.push_back(member);
    }
    deadlock.knot = std::move(knot);
  }
  return deadlocks;
}

Finding describe_deadlock(const Snapshot& snapshot, const Rules& rules, const Deadlock& deadlock) {
  return describe(Verdict::deadlock, Waits(snapshot, rules), deadlock.knot.cycle);
}

Finding describe_stall(const Snapshot& snapshot, const Rules& rules) {
  const Waits waits(snapshot, rules);
  if (const auto knots = best_supported_knots(waits.graph, Evidence::suspected); !knots.empty()) {
    return describe(Verdict::stall, waits, knots.front().cycle);
  }
  std::vector<Cause> causes;
  for (const Need& need : waits.graph.needs()) {
    if (need.cause && !assumes_more(need.evidence, Evidence::inferred)) causes.push_back(*need.cause);
  }
  Finding finding{.verdict = Verdict::stall, .causes = in_listing_order(causes), .round = 1};
  for (const Snapshot::Actor& actor : snapshot.actors)
    finding.round = std::max(finding.round, actor.round.value_or(1));
  finding.pending = list_pending(waits, {});
  return finding;
}

}  // namespace streamjam
