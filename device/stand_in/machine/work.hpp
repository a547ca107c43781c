#pragma once

#include <cuda.h>

#include <memory>
#include <variant>
#include <vector>

#include "common/plan/op.hpp"
#include "device/stand_in/machine/code.hpp"
#include "device/stand_in/machine/memory.hpp"

// The things that a program can put in a stream or in a graph.
namespace streamjam::stand_in {

struct Event;
struct GraphRun;

/// A point in a stream that others can wait for.
struct Moment {
  bool has_come = false;
  Clock::time_point time;
};

/// An integer in memory. The program's threads may use it at the same time.
struct Word {
  [[nodiscard]] bool is_valid() const {
    return memory && memory->holds(address, bytes) && address_of(address) % bytes == 0;
  }
  [[nodiscard]] std::uint64_t load() const;
  void store(std::uint64_t value) const;
  void add(std::uint64_t value) const;

  void* address = nullptr;
  std::uint64_t bytes = sizeof(int);
  bool is_signed = true;
  std::shared_ptr<Allocation> memory;
};

struct Launch {
  /// The value of one operand of the kernel's description. For an address, `word` is there.
  struct Value {
    std::int64_t number = 0;
    Word word;
  };

  std::shared_ptr<Kernel> kernel;
  Shape shape;
  std::vector<Value> values;
  // These are set as the kernel starts.
  const KernelCase* behaviour = nullptr;
  std::uint64_t ordinal = 0;
};

/// Rows of bytes. `memory` is null if they are pageable.
struct Rows {
  std::byte* start = nullptr;
  std::size_t pitch = 0;
  std::shared_ptr<Allocation> memory;

  [[nodiscard]] bool is_on_device() const { return memory && memory->is_on_device(); }
};

struct Copy {
  Rows to;
  Rows from;
  std::size_t width = 0;
  std::size_t height = 1;

  void perform() const;
  /// Reads a pageable source now, since the program may change it once its call has returned.
  void stage();
};

struct Fill {
  Rows to;
  std::uint32_t value = 0;
  /// The size of the value, and how many of it a row has.
  std::size_t value_bytes = 1;
  std::size_t width = 0;
  std::size_t height = 1;

  void perform() const;
};

struct HostCall {
  CUhostFn function = nullptr;
  void* argument = nullptr;
  /// cuStreamAddCallback gives this in place of `function`.
  CUstreamCallback callback = nullptr;
  CUstream stream = nullptr;
};

/// In a graph, these two hold the event, and get their moment at each launch.
struct Record {
  std::shared_ptr<Moment> moment;
  std::shared_ptr<Event> event;
};
struct AwaitRecord {
  /// Null if the event has never been recorded.
  std::shared_ptr<Moment> moment;
  std::shared_ptr<Event> event;
};

struct AwaitValue {
  Word word;
  std::uint64_t value = 0;
  /// One of CUstreamWaitValue_flags.
  unsigned comparison = CU_STREAM_WAIT_VALUE_GEQ;

  [[nodiscard]] bool is_met() const;
};

struct WriteValue {
  Word word;
  std::uint64_t value = 0;
};

using Action = std::variant<std::monostate, Launch, Copy, Fill, HostCall, Record, AwaitRecord, AwaitValue,
                            WriteValue, std::shared_ptr<GraphRun>>;

/// One call of the program's, as the model sees it, and the work that it queues.
struct Work : Op {
  /// A call that queues nothing.
  explicit Work(OpKind call_kind, Call call_class);
  /// The call that queues this action. A graph's is given with the kind `memset`, since the model would look
  /// for the nodes of a `graph_launch` in its plan.
  explicit Work(Action queued);

  Action action;
  /// It owns itself while it is in a stream.
  std::shared_ptr<Work> self;
  /// When it will end, once nothing else holds it.
  Clock::time_point due = Clock::time_point::max();
  bool has_had_its_time = false;
  bool has_returned = false;
  /// For a kernel, the number of its launch.
  std::uint64_t grid = 0;
  /// Set if it is a node of a graph.
  std::shared_ptr<GraphRun> graph;
  Index node = no_index;
};

}  // namespace streamjam::stand_in
