#pragma once

#include <string_view>
#include <utility>

#include "common/watch/gpu_trace.hpp"

// The library runs inside someone else's program: it prints nothing, lets no exception out, leaves errno
// alone, and keeps its state until the process is gone. Nothing in this layer allocates or locks, so a thread
// may use it while it holds the allocator's own mutex, or in a signal's handler.
namespace streamjam::inject {

using namespace watched;

/// Null if the process is not followed. A forked child gets a new one.
inline constinit std::atomic<Trace*> attached_trace;
/// Null until CUDA starts, and in a forked child.
inline constinit std::atomic<GpuTrace*> attached_gpu_trace;

inline Trace& trace() {
  return *attached_trace.load(std::memory_order_relaxed);
}

inline GpuTrace& gpu_trace() {
  return *attached_gpu_trace.load(std::memory_order_relaxed);
}

/// 0 if there is no room. The same string is stored once.
Text add_text(std::string_view text);

/// The first problem stands. A process with a problem is never a pass.
void report_problem(std::string_view problem);

/// Adds the incident, as this thread's, or counts it if its site already has one of the kind.
void note_incident(Incident incident);

}  // namespace streamjam::inject
