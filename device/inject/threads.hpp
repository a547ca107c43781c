#pragma once

#include "device/inject/journal_writer.hpp"

namespace streamjam::inject {

class Caller;

/// What the library keeps for each of the program's threads.
struct ThisThread {
  /// Inside the library or a call that it follows, where mutexes are not the program's.
  bool is_inside = false;
  /// The library's own thread, or one for which there was no room.
  bool is_ignored = false;
  Id index = no_id;
  /// Owned. Made at the thread's first call of the driver.
  Caller* caller = nullptr;
};

// Any other model may allocate at a thread's first use.
[[gnu::tls_model("initial-exec")]] inline constinit thread_local ThisThread this_thread;

/// Has `handler` called as each thread that has a record ends.
void on_thread_end(void (*handler)());

/// This thread's record, or nullptr if it is ignored or there is no room. It neither allocates nor locks.
ThreadRecord* thread_record();

}  // namespace streamjam::inject
