#pragma once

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
/// `frame` is the hook's frame address.
[[gnu::always_inline]] inline void note_callers(Hold& hold, const void* frame) {
  constexpr std::uintptr_t largest_wrapper = 96;
  constexpr std::uintptr_t word_size = 8;
  const auto* link = static_cast<const std::uintptr_t*>(frame);
  for (std::uint64_t* caller = hold.callers.data();;) {
    *caller = link[1];
    if (++caller == hold.callers.data() + hold.callers.size()) return;
    const std::uintptr_t step = link[0] - number_of(link);
    if (step - 1 >= largest_wrapper || step % word_size != 0) {
      *caller = 0;
      return;
    }
    link += step / word_size;
  }
}

/// The place for a new hold, whose `object` the caller sets last. nullptr if there is no room.
[[gnu::always_inline]] inline Hold* next_hold(ThreadRecord& record) {
  return record.held < record.holds.size() ? &record.holds[record.held++] : find_gap_in_holds(record);
}

[[gnu::always_inline]] inline void add_hold(ThreadRecord& record, std::uint64_t object, const void* frame,
                                            bool is_shared = false) {
  Hold* hold = next_hold(record);
  if (hold == nullptr) return;
  note_callers(*hold, frame);
  hold->is_shared = is_shared;
  store(hold->object, object);
}

[[gnu::always_inline]] inline void drop_hold(ThreadRecord& record, std::uint64_t object) {
  if (record.held - 1 < record.holds.size() && record.holds[record.held - 1].object == object) {
    store(record.holds[--record.held].object, 0);
  } else {
    drop_older_hold(record, object);
  }
}

}  // namespace streamjam::inject
