#pragma once

#include "common/finding/host_wait.hpp"
#include "common/watch/entry.hpp"

namespace streamjam::watched {

inline constexpr std::size_t most_dependencies = 131072;

enum class DependencyKind : std::uint8_t {
  /// The thread took a lock or the GIL.
  lock,
  /// It waited for a wake-up, or for the end of thread `object`.
  wait,
  wake,
  /// It called the driver.
  call,
  /// These two order the steps of thread `object` against this thread's.
  made_thread,
  joined_thread,
};

constexpr std::string_view name_of(DependencyKind value) {
  switch (value) {
    case DependencyKind::lock: return "lock";
    case DependencyKind::wait: return "wait";
    case DependencyKind::wake: return "wake";
    case DependencyKind::call: return "call";
    case DependencyKind::made_thread: return "made-thread";
    case DependencyKind::joined_thread: return "joined-thread";
  }
  return {};
}

/// A step that a thread made while it held certain locks. It is written the first time only, and again after
/// the thread has made or joined another. Prediction finds the cycles among these.
struct Dependency {
  /// A lock that the thread held.
  struct Held {
    /// The dependency that took it. no_id ends the list.
    Id taken = no_id;
    /// As in a Hold.
    bool has_waited = false;
  };

  /// 0 while it is being written.
  Stamp time = 0;
  /// An address, or a thread's place in the trace.
  std::uint64_t object = 0;
  /// Tells apart the locks that have had one address. 0 for an object that cannot be marked.
  std::uint32_t serial = 0;
  Id site = no_id;
  Id thread = no_id;
  /// For a call, these are as in its entry. For a step of a host function, they say where that was queued.
  Id stream = no_id;
  Id domain = 0;
  DependencyKind kind = DependencyKind::lock;
  WaitKind wait = WaitKind::mutex;
  Call call = Call::allocate;
  /// False for a try, and for a wait with a deadline.
  bool can_block = true;
  /// No other thread had taken the lock yet.
  bool is_private = false;
  bool has_gil = false;
  /// The thread has queued a host function since it last synced or polled.
  bool has_unsynced_callback = false;
  /// For a step of a host function: who queued that function, where and when.
  Id queuer = no_id;
  Id queued_at = no_id;
  Stamp queued = 0;
  /// Outermost first.
  std::array<Held, 6> held{};
  /// The thread's latest locks and waits, as dependencies or no_id. A wake has only the locks since the
  /// thread's last wait or wake.
  std::array<Id, 4> recent{no_id, no_id, no_id, no_id};
};

}  // namespace streamjam::watched
