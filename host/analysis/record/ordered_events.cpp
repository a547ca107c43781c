#include "host/analysis/record/ordered_events.hpp"

#include <algorithm>
#include <array>

namespace streamjam::watched {
namespace {

bool fits(const Entry& call, const Observation& observation) {
  return call.thread < observation.threads.size() &&
         (call.stream == no_id ? !call.is_work : call.stream < observation.streams.size());
}

TimedEvent event_of(const Entry& call) {
  return {call.entered, {.thread = call.thread, .site = call.site, .began = call.entered, .call = call}};
}

/// Programs often signal a condition variable just after they have unlocked its mutex. By then another thread
/// may have seen the change, so the signal is moved to the start of that locked part.
void move_signals_under_their_mutex(std::vector<TimedEvent>& events) {
  // Each thread's last two events.
  std::map<Id, std::array<TimedEvent*, 2>> recent;
  for (TimedEvent& timed : events) {
    auto& [before_last, last] = recent[timed.event.thread];
    const bool is_signal = timed.event.kind == EventKind::wake && timed.event.wait == WaitKind::condition;
    if (is_signal && before_last != nullptr && last->event.kind == EventKind::unlock &&
        last->event.wait != WaitKind::gil && before_last->event.callback == timed.event.callback) {
      timed.time = before_last->time;
      std::swap(timed, *last);
    }
    before_last = std::exchange(last, &timed);
  }
}

}  // namespace

std::vector<TimedEvent> ordered_events(const History& history, const Observation& observation,
                                       bool adds_pending) {
  std::vector<TimedEvent> events;
  // The calls that may have no event of their own: a graph's host nodes, and those before the history.
  std::map<std::pair<Stamp, Id>, Entry> unseen;
  for (const Event& event : history.events) {
    const bool has_call = event.kind == EventKind::call || event.kind == EventKind::callback;
    if (event.ended > observation.now || event.thread >= observation.threads.size() ||
        (has_call && !fits(event.call, observation)))
      continue;
    if (event.kind == EventKind::callback) {
      unseen[key_of(event.call)] = event.call;
      continue;
    }
    if (event.kind == EventKind::wait) events.push_back({event.began, event, true});
    const bool acts_at_its_end = event.kind == EventKind::wait || event.kind == EventKind::lock;
    events.push_back({acts_at_its_end ? event.ended : event.began, event});
  }
  move_signals_under_their_mutex(events);
  for (const auto& stream : observation.streams) {
    for (const Entry& work : stream.work) {
      if (adds_pending && fits(work, observation)) unseen[key_of(work)] = work;
    }
  }
  for (const TimedEvent& timed : events) {
    if (timed.event.kind == EventKind::call) unseen.erase(key_of(timed.event.call));
  }
  for (const auto& [key, call] : unseen) events.push_back(event_of(call));
  std::ranges::stable_sort(events, {}, &TimedEvent::time);
  return events;
}

}  // namespace streamjam::watched
