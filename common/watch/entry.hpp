#pragma once

#include "common/driver/terms.hpp"
#include "common/watch/table.hpp"

namespace streamjam::watched {

/// One call of the driver.
struct Entry {
  /// 0 while the entry is being written.
  Stamp entered = 0;
  Stamp returned = never;
  /// For a call that waits for an event: when the event's latest record returned, or 0.
  Stamp record = 0;
  /// A copy's bytes, an event's number, a stream value's address, or a host function's place in
  /// GpuTrace::host_functions.
  std::uint64_t object = 0;
  Shape shape;
  Id site = no_id;
  Id kernel = no_id;
  Id thread = no_id;
  Id stream = no_id;
  Id domain = 0;
  /// A kernel's first launch is a `function_load`, or a `stack_growth` if it was loaded already.
  Call call = Call::allocate;
  /// The next three hold only if this does.
  bool is_work = false;
  WorkKind kind = WorkKind::kernel;
  Direction direction = Direction::to_device;
  bool is_pageable = false;
  /// A query that said "not ready", or that met a GPU error. Those that follow it for the same object share
  /// its entry.
  bool is_poll = false;
};

}  // namespace streamjam::watched
