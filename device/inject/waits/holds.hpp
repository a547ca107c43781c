#pragma once

#include "device/inject/waits/lock_orders.hpp"
#include "device/inject/waits/waiting.hpp"

// The locks that each thread holds. A hold is added after the lock is taken and dropped before it is
// released, so the trace never shows a lock as held when it is free.
namespace streamjam::inject {

/// Where the next hold goes when the list has been used to its end, or nullptr.
Hold* find_gap_in_holds(ThreadRecord& record);
/// Drops a hold that is not the thread's latest, or that is another thread's. Returns it if it was this
/// one's.
Hold drop_older_hold(ThreadRecord& record, std::uint64_t object);

/// Unwinding costs many times what a lock does. Optimized code calls the hook from the user's own function.
/// In other code the standard library's small wrappers come between, and these have frame pointers to follow.
/// `frame` is the hook's frame address. Returns a number that tells this place in the code from others.
[[gnu::always_inline]] inline std::uint64_t note_callers(Hold& hold, const void* frame) {
  constexpr std::uintptr_t largest_wrapper = 96;
  constexpr std::uintptr_t word_size = 8;
  const auto* link = static_cast<const std::uintptr_t*>(frame);
  std::uint64_t place = 0;
  for (std::uint64_t* caller = hold.callers.data();;) {
    *caller = link[1];
    place = (place << 7U) + link[1];
    if (++caller == hold.callers.data() + hold.callers.size()) return place;
    const std::uintptr_t step = link[0] - number_of(link);
    if (step - 1 >= largest_wrapper || step % word_size != 0) {
      *caller = 0;
      return place;
    }
    link += step / word_size;
  }
}

/// The place for a new hold, whose `object` the caller sets last. nullptr if there is no room.
[[gnu::always_inline]] inline Hold* next_hold(ThreadRecord& record) {
  return record.held < record.holds.size() ? &record.holds[record.held++] : find_gap_in_holds(record);
}

[[gnu::always_inline]] inline void add_hold(ThreadRecord& record, const TakenLock& lock, const void* frame) {
  const std::uint64_t context = context_of(record);
  Hold* hold = next_hold(record);
  if (hold == nullptr) return;
  const std::uint64_t place = note_callers(*hold, frame);
  hold->taken = note_taken_lock(lock, place, context, hold->callers.front());
  hold->has_waited = false;
  hold->is_shared = lock.kind == WaitKind::read_lock;
  store(hold->object, lock.object);
}

/// Does what add_hold would for a plain mutex, in a thread that holds nothing else, in a fraction of the
/// time.
[[gnu::always_inline]] inline void add_only_hold(ThreadRecord& record, pthread_mutex_t* mutex,
                                                 const void* frame) {
  Hold& hold = record.holds.front();
  hold.taken = note_only_mutex(mutex, note_callers(hold, frame), hold);
  hold.has_waited = hold.is_shared = false;
  record.held = 1;
  store(hold.object, number_of(mutex));
}

/// Returns false, and does nothing, if that is not the thread's latest hold.
[[gnu::always_inline]] inline bool drop_latest_hold(ThreadRecord& record, std::uint64_t object) {
  if (record.held - 1 >= record.holds.size() || record.holds[record.held - 1].object != object) return false;
  store(record.holds[--record.held].object, 0);
  return true;
}

[[gnu::always_inline]] inline void drop_hold(ThreadRecord& record, std::uint64_t object) {
  if (!drop_latest_hold(record, object)) drop_older_hold(record, object);
}

}  // namespace streamjam::inject
