#pragma once

#include "common/driver/profile.hpp"
#include "common/watch/trace.hpp"

// The part of a trace that a process gets when it starts CUDA. Calls are ordered by their stamps.
namespace streamjam::watched {

template <std::size_t Size>
struct Ring {
  static constexpr std::size_t size = Size;

  std::uint64_t count;
  std::array<Entry, Size> entries;

  [[nodiscard]] Entry& at(std::uint64_t number) { return entries[number % Size]; }
  [[nodiscard]] const Entry& at(std::uint64_t number) const { return entries[number % Size]; }
};

struct ThreadCalls : Ring<128> {
  /// How many kernels this thread, and those that had its record before, have launched outside graphs.
  std::uint64_t launches;
};

struct StreamFacts {
  /// Counts the program's own streams from 1, as they are made.
  std::uint32_t number = 0;
  /// Where it was made, or for a per-thread stream, whose it is.
  Id site = no_id;
  Id thread = no_id;
  /// A context, together with its green contexts. No call waits for work in another domain.
  Id domain = 0;
  /// The GPU's ordinal, as the process counts them.
  std::int32_t device = 0;
  std::int32_t priority = 0;
  StreamKind kind = StreamKind::blocking;
  bool is_green = false;
  /// Work whose call had returned by then has finished.
  Stamp finished_until = 0;
  /// When CUDA last said that it was busy. The legacy stream is busy while any blocking stream is.
  Stamp busy_at = 0;
  /// The `entered` of the latest host function that has started, and of the latest that has returned.
  Stamp callback_started = 0;
  Stamp callback_finished = 0;
  /// When that one returned.
  Stamp callback_returned = 0;
};

struct alignas(64) StreamRecord {
  StreamFacts facts;
  /// Calls that queued work, as they returned. It holds twice the deepest launch queue. Ahead of a graph with
  /// host nodes are a few entries whose `entered` is 0 until one of those nodes starts.
  Ring<8192> work;
};

struct KernelRecord {
  Text name;
  /// Its first launch. `returned` is 0 until then.
  Id stream;
  Stamp returned;
};

/// A function that the program gave the driver to call.
struct HostFunctionRecord {
  /// Its first instruction.
  Frame code;
};

struct GpuTrace {  // NOLINT(clang-analyzer-optin.performance.Padding): streams have a cache line each.
  /// A line for each CUDA variable that the process had.
  Text variables;
  /// The number that a launcher such as mpirun or torchrun gave it, or 0.
  Text rank;
  Text gpu;
  DeviceLimits limits;
  /// A futex. The watcher raises it and wakes the library, which then asks CUDA what has finished.
  std::uint32_t questions;
  /// When the library began the latest round of questions that it has finished.
  Stamp asked;
  /// Until then a debugger may be attached, and the process should not begin to exit.
  Stamp debugged_until;

  Table<StreamRecord, 1024> streams;
  Table<KernelRecord, 65536> kernels;
  Table<HostFunctionRecord, 4096> host_functions;
  /// By thread. The last is the call that the thread is in, if it has not returned.
  std::array<ThreadCalls, most_threads> calls;
};

}  // namespace streamjam::watched
