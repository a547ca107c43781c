#include <algorithm>

#include "host/analysis/diagnose/waits.hpp"

namespace streamjam {
namespace {

/// A wait that is not in the graph yet.
struct Guess {
  Need need;
  std::vector<Point> any_of;
};

/// If work does not start although nothing is known to hold it, the driver may have ordered it behind blocked
/// work whose call overlapped its own.
std::optional<Guess> wait_for_rivals(const Waits& waits, Index index) {
  const Snapshot::Work& work = waits.snapshot.work[index];
  Guess guess;
  waits.for_each_ordered_lane(work, [&](const Waits::Lane& lane, const Need& order) {
    const Index rival = waits.first_overlapping(lane, work);
    if (rival == no_index || !waits.is_queued(waits.snapshot.work[rival])) return;
    if (!waits.is_held[rival] && !waits_for_value(waits.snapshot.work[rival])) return;
    guess.any_of.push_back(waits.points.ends(rival));
    guess.need = order;
  });
  if (guess.any_of.empty()) return std::nullopt;
  guess.need.waiter = waits.points.starts(index);
  guess.need.evidence = work.shows_its_start() ? Evidence::inferred : Evidence::suspected;
  return guess;
}

/// A queue is free now, but the work may sit in one that it had to share when it was launched.
std::optional<Guess> wait_in_old_queue(const Waits& waits, Index index) {
  const Snapshot::Work& work = waits.snapshot.work[index];
  const auto queue = waits.queue_of(work);
  if (!queue || work.returned == never || waits.snapshot.streams.size() <= waits.rules.queue_count(*queue))
    return std::nullopt;
  auto ahead = waits.queue_holders_ahead_of(work);
  if (ahead.empty()) return std::nullopt;
  const Evidence evidence = work.shows_its_start() ? Evidence::by_elimination : Evidence::suspected;
  return Guess{{waits.points.starts(index), Wait::shared_queue, evidence, Cause::queue_aliasing},
               std::move(ahead)};
}

/// Whether the wait is always for work that the driver took earlier.
bool is_for_earlier_work(Wait wait) {
  constexpr std::array waits{Wait::part,      Wait::stream_order, Wait::legacy_order, Wait::event,
                             Wait::first_use, Wait::fence,        Wait::shared_queue};
  return std::ranges::count(waits, wait) > 0;
}

/// The driver takes calls in some one order, so waits for earlier work never make a cycle by themselves.
/// Guesses that would make one are wrong, and their work is only late, as on a GPU that is busy with another
/// process. This adds the others to the graph.
void add_possible(Waits& waits, const std::vector<Guess>& guesses) {
  if (guesses.empty()) return;
  WaitGraph order(waits.points.count());
  for (Need need : waits.graph.needs()) {
    if (!is_for_earlier_work(need.wait)) continue;
    need.supply = order.add_supply(waits.graph.supplies()[need.supply]);
    order.add(need);
  }
  for (const auto& [need, any_of] : guesses) order.add_any(need, any_of);
  const auto is_impossible = order.stuck_points(Evidence::by_elimination);
  for (const auto& [need, any_of] : guesses) {
    if (is_impossible[need.waiter]) {
      waits.is_held[waits.points.work_of(need.waiter)] = false;
    } else {
      waits.graph.add_any(need, any_of);
    }
  }
}

}  // namespace

void add_race_waits(Waits& waits) {
  for (const auto explain : {wait_for_rivals, wait_in_old_queue}) {
    std::vector<Guess> guesses;
    for (Index index = 0; index < waits.snapshot.work.size(); ++index) {
      if (waits.snapshot.work[index].has_started() || waits.is_held[index]) continue;
      auto guess = explain(waits, index);
      if (!guess) continue;
      waits.is_held[index] = guess->need.evidence == Evidence::inferred;
      guesses.push_back(std::move(*guess));
    }
    add_possible(waits, guesses);
  }
}

}  // namespace streamjam
