#include "host/trace/history.hpp"

#include <algorithm>

namespace streamjam::watched {

void History::drain(Trace& trace, std::size_t most) {
  EventRing& ring = trace.events;
  // A busy process could keep this going for ever.
  for (const std::uint64_t end = read_ + ring.slots.size(); read_ < end; store(ring.drained, ++read_)) {
    const EventRing::Slot& slot = ring.slots[read_ % ring.slots.size()];
    if (load(slot.number) != read_ + 1) break;
    const Event event = slot.event;
    if (!is_named(event.kind) || !is_named(event.wait) || !is_named(event.call.call) ||
        !is_named(event.call.kind) || event.thread >= trace.threads.size()) {
      ++senseless_;
      continue;
    }
    events.push_back(event);
    if (events.size() <= most) continue;
    events.pop_front();
    ++dropped;
  }
  lost = load(ring.lost) + senseless_;
}

std::vector<Dependency> read_dependencies(const Trace& trace) {
  std::vector<Dependency> all(trace.dependencies.size());
  for (Id index = 0; index < all.size(); ++index) {
    if (load(trace.dependencies.records[index].time) == 0) continue;
    Dependency dependency = trace.dependencies.records[index];
    const auto is_unknown = [&](Id other) {
      return other != no_id && (other >= index || all[other].time == 0);
    };
    std::ranges::replace_if(dependency.recent, is_unknown, no_id);
    if (is_named(dependency.kind) && is_named(dependency.wait) && is_named(dependency.call) &&
        dependency.thread < trace.threads.size() &&
        std::ranges::none_of(dependency.held, is_unknown, &Dependency::Held::taken))
      all[index] = dependency;
  }
  return all;
}

}  // namespace streamjam::watched
