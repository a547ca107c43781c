#pragma once

#include <optional>
#include <string>
#include <vector>

#include "common/driver/terms.hpp"
#include "common/finding/host_wait.hpp"
#include "common/journal/records.hpp"

namespace streamjam::blame {

/// What all the processes of one command did, and when, on one clock. Every analysis in this layer is a pure
/// function of one. An Index is no_index or in range.
struct Execution {
  /// A line of the program, and the function of CUDA or of the C library that it called.
  struct Site {
    std::string call;
    std::string file;
    int line = 0;
    std::string function;
    bool is_python = false;
  };

  struct Thread {
    std::string name;
    Index process = 0;
  };

  struct Stream {
    std::string name;
    StreamKind kind = StreamKind::blocking;
    /// No two processes have the same.
    Index context = 0;
    bool is_green = false;
  };

  /// One call of the driver, or one wait on the host.
  struct Step {
    Stamp begin = 0;
    Stamp end = 0;
    /// For a call that waits for an event: the `end` of that event's record, or 0.
    Stamp record = 0;
    Index thread = 0;
    Index site = no_index;
    Index stream = no_index;
    Index context = 0;
    /// Set for a wait. The rest describes a call.
    std::optional<WaitKind> wait;
    Call call = Call::allocate;
    /// Set if it queued work in `stream`.
    std::optional<WorkKind> queued;
    bool is_pageable = false;
    Direction direction = Direction::to_device;
    /// A query that said "not ready".
    bool is_poll = false;

    [[nodiscard]] bool launches() const { return queued == WorkKind::kernel; }
    /// Whether it is a copy whose call returns only after the stream's earlier work has finished.
    [[nodiscard]] bool is_blocking_copy() const {
      return queued == WorkKind::copy &&
             (call == Call::copy || (is_pageable && direction == Direction::to_host));
    }
  };

  /// A kernel, copy, memset or callback as it ran. A graph's launch has one for each of its nodes.
  struct Work {
    Stamp start = 0;
    Stamp end = 0;
    Index step = 0;
    Index name = no_index;
    /// The hardware queue that it went through, if that is known. No two processes have the same.
    Index queue = no_index;
    /// The part of the GPU's room for blocks that a kernel needs, up to 1.
    float share = 0;
    std::uint16_t device = 0;
    WorkKind kind = WorkKind::kernel;
  };

  std::vector<Site> sites;
  std::vector<std::string> names;
  std::vector<Thread> threads;
  std::vector<Stream> streams;
  /// In the order in which they began.
  std::vector<Step> steps;
  /// By step, and then by start. Unless the GPU's work was timed, there are only callbacks.
  std::vector<Work> work;

  [[nodiscard]] const Step& step_of(const Work& one) const { return steps[one.step]; }
  [[nodiscard]] Index process_of(const Step& step) const { return threads[step.thread].process; }
};

}  // namespace streamjam::blame
