#include "host/steer/meetings.hpp"

namespace streamjam::steer {
namespace {

using namespace std::chrono_literals;
using watched::Event;

/// Gaps below this count as the same, and then the earlier pair is the quicker to get to.
constexpr Duration grain = 10ms;

struct Pair {
  Duration gap;
  const Event* held;
  const Event* other;
};

/// Each event at the one place, with its neighbours in time at the other. The nearest pair comes first.
std::vector<Pair> neighbours(const std::vector<Event>& at, const std::vector<Event>& until) {
  constexpr std::ptrdiff_t reach = 3;
  std::vector<Pair> pairs;
  for (const Event& held : at) {
    const auto next = std::ranges::lower_bound(until, held.began, {}, &Event::began);
    const auto end = next + std::min(reach, until.end() - next);
    for (auto other = next - std::min(reach, next - until.begin()); other != end; ++other) {
      const Duration gap(std::max(held.began, other->began) - std::min(held.began, other->began));
      if (other->thread != held.thread) pairs.push_back({gap, &held, &*other});
    }
  }
  std::ranges::stable_sort(pairs, {}, [&](const Pair& pair) { return pair.gap / grain; });
  return pairs;
}

}  // namespace

bool Meetings::can_meet(const Event& one, const Event& other) {
  if (one.callback != 0 || other.callback != 0) return true;
  const auto at_one = order_.at(one.thread, one.began);
  const auto at_other = order_.at(other.thread, other.began);
  return !order_.is_before(at_one, at_other) && !order_.is_before(at_other, at_one);
}

std::uint64_t Meetings::arrivals_to_pass(const Course::Visits& visits, const Event& held,
                                         const Event& other) {
  if (held.began >= other.began) return visits.arrivals_before(other.began);
  // The other thread came in a pause between arrivals, and may need all that went before to be done.
  const Event& last = *std::prev(std::ranges::lower_bound(visits.events, other.began, {}, &Event::began));
  const bool came_in_pause =
      Duration(other.began - last.began) > grain && last.thread != other.thread && can_meet(last, other);
  return came_in_pause ? visits.arrivals_before(other.began) - 1 : visits.arrivals_before(held.began);
}

std::optional<Meetings::Meeting> Meetings::between(Index at, Index until, bool lingers) {
  constexpr std::size_t most_neighbours = 256;
  const Course::Visits& visits = course_.places[at];
  auto pairs = neighbours(visits.events, course_.places[until].events);
  pairs.resize(std::min(pairs.size(), most_neighbours));
  const auto pair =
      std::ranges::find_if(pairs, [&](const Pair& each) { return can_meet(*each.held, *each.other); });
  if (pair == pairs.end()) return std::nullopt;
  const std::uint64_t earlier = arrivals_to_pass(visits, *pair->held, *pair->other);
  // The next run will differ a little, so the hold starts some arrivals early. Before a wait, that costs
  // little.
  const bool is_before_wait =
      pair->held->kind == watched::EventKind::wait && pair->held->wait == WaitKind::condition;
  const std::uint64_t margin = Hold::margin + (is_before_wait ? earlier / 2 : 0);
  const Duration bound = std::chrono::ceil<std::chrono::milliseconds>((2 * pair->gap) + 150ms);
  return Meeting{{.at = visits.point,
                  .until = course_.places[until].point,
                  .skips = earlier - std::min(earlier, margin),
                  .bound = std::min(bound, Hold::longest),
                  .lingers = lingers},
                 pair->gap};
}

}  // namespace streamjam::steer
