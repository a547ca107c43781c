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

/// It is set as the process attaches.
inline constinit HistoryDetail history_detail = HistoryDetail::none;
/// `calls` or `blocked`, if one of those was asked for. history_detail is then `none`.
inline constinit HistoryDetail light_history = HistoryDetail::none;

inline Trace& trace() {
  return *attached_trace.load(std::memory_order_relaxed);
}

inline GpuTrace& gpu_trace() {
  return *attached_gpu_trace.load(std::memory_order_relaxed);
}

constexpr std::uint64_t mix(std::uint64_t hash, std::uint64_t value) {
  constexpr std::uint64_t golden_ratio = 0x9e3779b97f4a7c15;
  hash = (hash ^ value) * golden_ratio;
  return hash ^ (hash >> 32U);
}

inline std::uint64_t number_of(const volatile void* object) {
  return reinterpret_cast<std::uintptr_t>(object);
}

/// 0 if there is no room. The same string is stored once.
Text add_text(std::string_view text);

/// The first problem stands. A process with a problem is never a pass.
void report_problem(std::string_view problem);

/// Adds the incident, as this thread's, or counts it if its site already has one of the kind.
void note_incident(Incident incident);

}  // namespace streamjam::inject
