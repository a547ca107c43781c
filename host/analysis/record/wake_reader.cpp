#include "host/analysis/record/wake_reader.hpp"

#include <algorithm>

namespace streamjam::watched {

void WakeReader::wake(Index actor, const Event& event) {
  Wake wake{script_.add_signal(actor, {.wait = event.wait, .object = event.object}, event.began, event.site),
            actor, event.began};
  latest_[event.object] = wake;
  if (event.wait == WaitKind::condition) {
    const auto& held = locks_.held_by(actor);
    if (held.empty()) return;
    wake.locked_at = held.back().site;
    under_mutex_[held.back().address][script_.actors[actor].party] = wake;
  } else if (event.wait == WaitKind::semaphore) {
    posts_[event.object].push_back(wake);
  } else if (event.kind == EventKind::unlock) {
    posts_[event.object] = {wake};
  }
}

void WakeReader::await(Index actor, const Wake& wake, const Event& event) {
  // A wait with a deadline holds nobody up for ever, as it would in a scenario.
  const bool could_hold_others_up = script_.actors[actor].is_callback() || !locks_.held_by(actor).empty();
  if (wake.actor != actor && !(event.has_deadline && could_hold_others_up))
    script_.add(actor, {Script::Action::await, wake.signal, event.ended, event.site});
}

bool WakeReader::was_woken(const Event& wait) const {
  const auto wake = latest_.find(wait.object);
  return wake != latest_.end() && wake->second.time >= wait.began;
}

void WakeReader::begin_wait(Index actor, const Event& event) {
  if (event.wait == WaitKind::condition)
    given_up_[actor] = locks_.give_up(actor, event.partner, event.began, event.site);
  if (event.wait != WaitKind::barrier) return;
  wake(actor, event);
  at_barrier_[event.object].push_back(latest_[event.object]);
}

/// The first to leave waits for all the others, and they wait for it.
void WakeReader::leave_barrier(Index actor, const Event& event) {
  if (const auto first = let_through_by_.extract(actor)) {
    await(actor, first.mapped(), event);
    return;
  }
  const auto arrivals = std::exchange(at_barrier_[event.object], {});
  for (const Wake& arrival : arrivals) await(actor, arrival, event);
  Event leaving = event;
  leaving.began = event.ended;
  wake(actor, leaving);
  for (const Wake& arrival : arrivals) {
    if (arrival.actor != actor) let_through_by_[arrival.actor] = latest_[event.object];
  }
}

Index WakeReader::consume_post(Index actor, const Event& event) {
  const auto posts = posts_.find(event.object);
  if (posts == posts_.end() || posts->second.empty()) return no_index;
  const Wake post = posts->second.front();
  posts->second.pop_front();
  // A Python lock that was free at once is taken under the GIL, and may be a new one at an old address.
  if (event.wait == WaitKind::python_lock && !locks_.held_by(actor).empty() && post.time < event.began)
    return no_index;
  await(actor, post, event);
  return post.actor;
}

Index WakeReader::end_wait(Index actor, const Event& event) {
  Index waker = no_index;
  if (event.wait == WaitKind::barrier) {
    leave_barrier(actor, event);
  } else if (event.wait == WaitKind::semaphore) {
    consume_post(actor, event);
  } else if (was_woken(event)) {
    await(actor, latest_[event.object], event);
    waker = latest_[event.object].actor;
  }
  if (event.wait != WaitKind::condition) return waker;
  if (const auto held = std::exchange(given_up_[actor], std::nullopt))
    locks_.retake(actor, *held, event.ended, event.site);
  return no_index;
}

Index WakeReader::before_lock(Index actor, const Event& event) {
  if (event.wait == WaitKind::python_lock) return consume_post(actor, event);
  consume_post(actor, event);
  // A thread that takes an item from a queue makes no wait if the item is there already. It still comes after
  // the thread that put it there. That is a guess, so it is not made where a wait could close a cycle, nor
  // among threads that run the same code.
  const auto wakes = under_mutex_.find(event.object);
  if (wakes == under_mutex_.end() || script_.actors[actor].is_callback() || !locks_.held_by(actor).empty())
    return no_index;
  for (const auto& [party, wake] : wakes->second) {
    if (wake.locked_at != event.site) await(actor, wake, event);
  }
  return no_index;
}

}  // namespace streamjam::watched
