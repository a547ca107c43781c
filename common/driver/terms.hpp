#pragma once

#include <cstdint>

#include "common/base/index.hpp"
#include "common/text/enum_names.hpp"

// The basic types in which the driver's rules are stated. Plans, the model and snapshots all share them.
namespace streamjam {

enum class StreamKind : std::uint8_t { blocking, non_blocking, legacy, per_thread };

constexpr std::string_view name_of(StreamKind value) {
  switch (value) {
    case StreamKind::blocking: return "blocking";
    case StreamKind::non_blocking: return "non-blocking";
    case StreamKind::legacy: return "legacy";
    case StreamKind::per_thread: return "per-thread";
  }
  return {};
}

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

constexpr std::string_view name_of(WorkKind value) {
  switch (value) {
    case WorkKind::kernel: return "kernel";
    case WorkKind::copy: return "copy";
    case WorkKind::memset: return "memset";
    case WorkKind::record: return "record";
    case WorkKind::wait_event: return "wait_event";
    case WorkKind::wait_value: return "wait_value";
    case WorkKind::write_value: return "write_value";
    case WorkKind::callback: return "callback";
  }
  return {};
}

struct Shape {
  std::uint32_t grid = 1;
  std::uint32_t block = 32;
  std::uint32_t shared = 0;

  bool operator==(const Shape&) const = default;
};

enum class Direction : std::uint8_t { to_device, to_host };

constexpr std::string_view name_of(Direction value) {
  switch (value) {
    case Direction::to_device: return "to-device";
    case Direction::to_host: return "to-host";
  }
  return {};
}

struct Transfer {
  Direction direction = Direction::to_device;
  bool pageable = false;
  bool async = true;
  std::uint64_t bytes = 1024;
};

/// Describes one piece of work in a stream, such as a kernel, a copy or an event record.
struct WorkTraits {
  WorkKind kind = WorkKind::kernel;
  Shape shape;
  Transfer transfer;
  /// Set for a wait_value, a write_value or a callback that its thread queued right after a copy in the same
  /// stream. `transfer` then describes that copy.
  bool follows_copy = false;
};

/// CUDA calls, grouped by how they block. Each has a row in call_table.hpp and a rule in every profile.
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

constexpr std::string_view name_of(Call value) {
  switch (value) {
    case Call::launch: return "launch";
    case Call::blocking_launch: return "blocking-launch";
    case Call::module_load: return "module-load";
    case Call::function_load: return "function-load";
    case Call::stack_growth: return "stack-growth";
    case Call::printf_setup: return "printf-setup";
    case Call::graph_launch: return "graph-launch";
    case Call::copy_async: return "copy-async";
    case Call::copy: return "copy";
    case Call::legacy_copy: return "legacy-copy";
    case Call::memset: return "memset";
    case Call::record: return "record";
    case Call::wait_event: return "wait-event";
    case Call::stream_value: return "stream-value";
    case Call::host_function: return "host-function";
    case Call::allocate: return "allocate";
    case Call::stream_ordered_memory: return "stream-ordered-memory";
    case Call::free: return "free";
    case Call::free_host: return "free-host";
    case Call::unregister: return "unregister";
    case Call::set_limit: return "set-limit";
    case Call::create_stream: return "create-stream";
    case Call::stream_pool_growth: return "stream-pool-growth";
    case Call::destroy_stream: return "destroy-stream";
    case Call::capture: return "capture";
    case Call::stream_sync: return "stream-sync";
    case Call::event_sync: return "event-sync";
    case Call::device_sync: return "device-sync";
    case Call::query: return "query";
    case Call::information: return "information";
  }
  return {};
}

/// An increase of a flag. Flags are counters that only rise, and that threads and kernels can wait for.
struct Raise {
  Index flag = no_index;
  std::uint64_t amount = 1;
};

}  // namespace streamjam
