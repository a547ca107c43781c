#pragma once

#include "device/inject/core/caches.hpp"
#include "device/inject/core/threads.hpp"

// Writing each dependency once. A step that has been seen before costs one lookup, and no stack is read for
// it.
namespace streamjam::inject {

/// What a thread's next dependency depends on, besides the holds in its record.
struct ThisHistory {
  struct PythonLock {
    std::uint64_t object = 0;
    Id taken = no_id;
  };

  /// The entry of the host function that this thread is running, or nullptr.
  const Entry* callback = nullptr;
  /// Stands for the host function.
  std::uint64_t callback_key = 0;
  bool has_gil = false;
  bool has_unsynced_callback = false;
  /// How many of `recent` came after the thread's last wait or wake.
  std::uint8_t since_wake = 0;
  /// Any thread may release a Python lock, so these are checked before each use.
  std::uint8_t python_lock_count = 0;
  std::array<PythonLock, 4> python_locks{};
  /// The latest first.
  decltype(Dependency::recent) recent{no_id, no_id, no_id, no_id};

  void enter_callback(const Entry* queued) {
    callback = queued;
    callback_key = queued != nullptr ? mix(mix(mix(1, queued->site), queued->thread), queued->stream) : 0;
    since_wake = 0;
  }

  [[gnu::always_inline]] void note_recent(Id dependency) {
    if (dependency == recent.front() && since_wake != 0) return;
    recent = {dependency, recent[0], recent[1], recent[2]};
    if (since_wake < recent.size()) ++since_wake;
  }
};

[[gnu::tls_model("initial-exec")]] inline constinit thread_local ThisHistory this_history;

inline bool holds_anything(const ThreadRecord& record) {
  return record.held != 0 || this_history.has_gil || this_history.python_lock_count != 0;
}

/// Forgets the Python locks that this thread no longer holds, and returns a hash of the others.
std::uint64_t check_python_locks();

/// A hash of who this thread is, and of whether it holds the GIL.
[[gnu::always_inline]] inline std::uint64_t bare_context() {
  return this_thread.phase + this_history.callback_key + (this_history.has_gil ? 1 : 0);
}

/// The same, with the locks that it holds.
[[gnu::always_inline]] inline std::uint64_t context_of(const ThreadRecord& record) {
  const ThisHistory& own = this_history;
  std::uint64_t context = bare_context();
  for (std::uint32_t index = 0; index < record.held && index < record.holds.size(); ++index) {
    const Hold& hold = record.holds[index];
    if (hold.object != 0) context = mix(context, (std::uint64_t{hold.taken} * 2) + (hold.has_waited ? 1 : 0));
  }
  return own.python_lock_count != 0 ? context + check_python_locks() : context;
}

/// Completes the dependency and writes it, unless `place` has added too many. Returns it, or no_id.
/// `function` is as for site_here.
Id add_dependency(const char* function, std::uint64_t place, Dependency dependency);

/// Returns the dependency, which it writes if it is new, or no_id. `dependency` needs only the members that
/// say what the step does.
Id note_dependency(const char* function, std::uint64_t place, const Dependency& dependency);

/// Call it once. A forked child has a new trace, in which the parent's dependencies mean nothing.
void forget_history_at_fork();

/// For a thread that this one is about to make, or has joined.
void note_other_thread(DependencyKind kind, Id thread);

}  // namespace streamjam::inject
