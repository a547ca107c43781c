#pragma once

#include "device/inject/core/threads.hpp"
#include "device/inject/gpu/captures.hpp"
#include "device/inject/gpu/graphs.hpp"
#include "device/inject/gpu/objects.hpp"
#include "device/inject/gpu/prober.hpp"

namespace streamjam::inject {

/// What all the program's threads share.
struct Process {
  Streams streams;
  Events events;
  Kernels kernels;
  Allocations allocations;
  Captures captures;
  Graphs graphs;
  Prober prober{streams};
  bool launches_block = false;

  /// For a call that is not followed. It might destroy a stream, begin a capture or launch a graph.
  void miss_a_call() {
    prober.keep_out_for_good();
    graphs.keep_for_good();
  }
};

/// Begins to follow the driver that real_driver leads to. Call it once. It reports the problem if it fails.
void follow_process();

/// Null until then, and in a forked child, which must leave its parent's state and mutexes alone.
Process* followed_process();

/// The slow path of this_caller.
Caller* first_caller();

/// This thread's Caller, or nullptr if its calls are not followed.
inline Caller* this_caller() {
  return this_thread.caller != nullptr && !this_thread.is_ignored ? this_thread.caller : first_caller();
}

/// For a thread whose Caller has thrown.
void give_up_on_this_thread();

}  // namespace streamjam::inject
