#pragma once

#include <algorithm>

#include "common/finding/host_wait.hpp"
#include "common/watch/entry.hpp"

// The history of a process: what its threads did, one event for each step. The process writes events into a
// ring, and the watcher drains it. There is a history only if the watcher asks for one.
namespace streamjam::watched {

/// The variable that asks for a history. Its value is the name of a HistoryDetail.
inline constexpr const char* history_variable = "STREAMJAM_HISTORY";

enum class HistoryDetail : std::uint8_t {
  none,
  /// Each site's first steps, and then at most one in a millisecond, or fewer in a long run.
  sampled,
  all,
  /// These two are for timing a program, so they cost little, and no step can be held. `calls` has every call
  /// of the driver and every callback. `blocked` also has a `wait` for each time that a thread blocked, on a
  /// lock too.
  calls,
  blocked,
};

/// How long after a sampled step its site has no other sampled. The gap grows with the time since the
/// process's first step, so that a long run's history stays small.
constexpr Stamp sampling_gap(Stamp age) {
  constexpr Stamp least_gap = 1'000'000;
  constexpr Stamp age_per_gap = 1000;
  return std::max(least_gap, age / age_per_gap);
}

constexpr std::string_view name_of(HistoryDetail value) {
  switch (value) {
    case HistoryDetail::none: return "none";
    case HistoryDetail::sampled: return "sampled";
    case HistoryDetail::all: return "all";
    case HistoryDetail::calls: return "calls";
    case HistoryDetail::blocked: return "blocked";
  }
  return {};
}

enum class EventKind : std::uint8_t {
  /// A call of the driver.
  call,
  /// A host function has run. Its site and its `call` are those of the call that queued it.
  callback,
  /// A lock or the GIL was taken. The step lasts for as long as the thread waited for it.
  lock,
  unlock,
  /// Any other wait on the host, sleeps and reads included.
  wait,
  /// A signal of a condition variable, a post of a semaphore, or a futex's wake-up.
  wake,
  /// `object` is the new thread.
  new_thread,
};

constexpr std::string_view name_of(EventKind value) {
  switch (value) {
    case EventKind::call: return "call";
    case EventKind::callback: return "callback";
    case EventKind::lock: return "lock";
    case EventKind::unlock: return "unlock";
    case EventKind::wait: return "wait";
    case EventKind::wake: return "wake";
    case EventKind::new_thread: return "new-thread";
  }
  return {};
}

/// One step of one thread. It is written when the step ends, so a wait that never ends has no event.
struct Event {
  EventKind kind = EventKind::call;
  /// For the kinds on the host: what the object is.
  WaitKind wait = WaitKind::mutex;
  /// A lock that was only tried counts too.
  bool has_deadline = false;
  /// The driver did not return success. A query that is not ready counts too.
  bool has_failed = false;
  Id thread = no_id;
  Id site = no_id;
  /// These two are as in a WaitRecord, except that a lock's `partner` tells it from other locks that have had
  /// its address, or is 0.
  std::uint64_t object = 0;
  std::uint64_t partner = 0;
  Stamp began = 0;
  Stamp ended = 0;
  /// If a host function made the step: the `entered` of the call that queued that function. Otherwise 0.
  Stamp callback = 0;
  /// How many steps the site had before this one.
  std::uint64_t occurrence = 0;
  Entry call;
};

/// Any thread writes, and only the watcher reads.
struct EventRing {
  struct Slot {
    /// The number of the event that it holds, plus one. It is written last.
    std::uint64_t number;
    Event event;
  };

  /// How many events have been given a slot, and how many the watcher has read.
  alignas(64) std::uint64_t claimed;
  alignas(64) std::uint64_t drained;
  /// Events that were dropped because the watcher had stopped reading.
  std::uint64_t lost;
  std::array<Slot, 65536> slots;
};

}  // namespace streamjam::watched
