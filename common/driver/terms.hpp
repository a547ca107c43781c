#pragma once

#include <cstdint>

#include "common/index.hpp"
#include "common/text/enum_names.hpp"

// What the driver's rules speak of. Plans, the model and snapshots all use these terms.
namespace streamjam {

enum class StreamKind : std::uint8_t { blocking, non_blocking, legacy, per_thread };
template <>
inline constexpr auto enum_names<StreamKind> = spellings("blocking", "non-blocking", "legacy", "per-thread");

/// The SMs that a stream's kernels may use: a green context's, or the whole GPU's.
struct SmRange {
  Index first = 0;
  Index count = 0;

  [[nodiscard]] bool overlaps(SmRange other) const {
    return first < other.first + other.count && other.first < first + count;
  }
};

struct StreamTraits {
  StreamKind kind = StreamKind::blocking;
  /// As in CUDA, a lower number goes first.
  int priority = 0;
  SmRange sms;
};

enum class WorkKind : std::uint8_t {
  kernel,
  copy,
  memset,
  record,
  wait_event,
  wait_value,
  write_value,
  callback
};
template <>
inline constexpr auto enum_names<WorkKind> =
    spellings("kernel", "copy", "memset", "record", "wait_event", "wait_value", "write_value", "callback");

struct Shape {
  std::uint32_t grid = 1;
  std::uint32_t block = 32;
  std::uint32_t shared = 0;
};

enum class Direction : std::uint8_t { to_device, to_host };
template <>
inline constexpr auto enum_names<Direction> = spellings("to-device", "to-host");

struct Transfer {
  Direction direction = Direction::to_device;
  bool pageable = false;
  bool async = true;
  std::uint64_t bytes = 1024;
};

/// One thing in a stream.
struct WorkTraits {
  WorkKind kind = WorkKind::kernel;
  Shape shape;
  Transfer transfer;
  /// A wait_value, a write_value or a callback whose lane's last work was the copy in `transfer`.
  bool follows_copy = false;
};

/// CUDA calls, grouped by how they block. A profile has one rule for each.
enum class Call : std::uint8_t {
  launch,
  blocking_launch,
  module_load,
  function_load,
  stack_growth,
  printf_setup,
  graph_launch,
  copy_async,
  copy,
  legacy_copy,
  memset,
  record,
  wait_event,
  stream_value,
  host_function,
  allocate,
  stream_ordered_memory,
  free,
  free_host,
  unregister,
  set_limit,
  create_stream,
  stream_pool_growth,
  destroy_stream,
  capture,
  stream_sync,
  event_sync,
  device_sync,
  query,
  information,
};
template <>
inline constexpr auto enum_names<Call> =
    spellings("launch", "blocking-launch", "module-load", "function-load", "stack-growth", "printf-setup",
              "graph-launch", "copy-async", "copy", "legacy-copy", "memset", "record", "wait-event",
              "stream-value", "host-function", "allocate", "stream-ordered-memory", "free", "free-host",
              "unregister", "set-limit", "create-stream", "stream-pool-growth", "destroy-stream", "capture",
              "stream-sync", "event-sync", "device-sync", "query", "information");

/// Whether such a call puts work in a stream.
constexpr bool queues_work(Call call) {
  return call <= Call::host_function;
}

/// A flag goes up by this much.
struct Raise {
  Index flag = no_index;
  std::uint64_t amount = 1;
};

}  // namespace streamjam
