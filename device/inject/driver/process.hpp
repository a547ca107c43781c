#pragma once

#include "device/inject/driver/objects.hpp"
#include "device/inject/driver/prober.hpp"

namespace streamjam::inject {

/// What all the program's threads share.
struct Process {
  explicit Process(void* driver) : prober(streams, driver) {}

  Streams streams;
  Events events;
  Kernels kernels;
  Allocations allocations;
  Prober prober;
  std::atomic<std::uint64_t> captures = 0;
  bool launches_block = false;
};

}  // namespace streamjam::inject
