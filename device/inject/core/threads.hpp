#pragma once

#include <cerrno>

#include "device/inject/core/trace_writer.hpp"

namespace streamjam::inject {

class Caller;

/// What the library keeps for each of the program's threads.
struct ThisThread {
  /// It is in the library's or the driver's own code, whose locks and waits are not the program's.
  bool is_inside = false;
  /// It has ended, is the library's own, or found no room in the trace.
  bool is_ignored = false;
  /// stack_signal has interrupted it since a hook last cleared this.
  bool was_asked_for_stack = false;
  Id index = no_id;
  ThreadRecord* record = nullptr;
  /// No two threads have the same. It changes when the thread makes or joins another, so that its later
  /// dependencies are written anew.
  std::uint64_t phase = 0;
  /// Owned. Made at the thread's first call of the driver.
  Caller* caller = nullptr;
};

// Any other model may allocate at a thread's first use.
[[gnu::tls_model("initial-exec")]] inline constinit thread_local ThisThread this_thread;

/// Until this is set, all that the process does comes before all that its other threads will do.
inline constinit std::atomic<bool> has_had_two_threads;

class KeepsErrno {
 public:
  KeepsErrno() = default;
  KeepsErrno(const KeepsErrno&) = delete;
  KeepsErrno& operator=(const KeepsErrno&) = delete;
  ~KeepsErrno() { errno = saved_; }

 private:
  int saved_ = errno;
};

/// Call it once, and early: a thread must allocate to use any but a process's first keys.
void follow_thread_ends();
/// Has `handler` called as each thread that has a record ends. `is_last` says that only helpers are left.
void on_thread_end(void (*handler)(bool is_last));

/// A record for a thread that is about to be made, or no_id. That thread adopts it, or else its maker frees
/// it.
Id claim_thread_record(bool is_helper);
void adopt_thread_record(Id index);
void free_thread_record(Id index);

/// The place in the trace of the running thread that has this pthread_t, or no_id.
Id index_of_thread(std::uint64_t handle);

/// The same for a thread that has just been joined.
Id index_of_joined(std::uint64_t handle);

/// The slow path of thread_record, for a thread that was not made by pthread_create's hook.
ThreadRecord* first_thread_record();

/// This thread's record, or nullptr if it is not followed.
inline ThreadRecord* thread_record() {
  return this_thread.record != nullptr ? this_thread.record : first_thread_record();
}

/// The same, but nullptr while the thread is not in the program's own code.
inline ThreadRecord* record_in_program() {
  return this_thread.is_inside ? nullptr : thread_record();
}

}  // namespace streamjam::inject
