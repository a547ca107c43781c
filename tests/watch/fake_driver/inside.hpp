#pragma once

#include <functional>
#include <string_view>

#include "tests/watch/fake_driver/driver.hpp"

// What the files of the fake driver share.
namespace fake {

/// Tells CUPTI's subscriber of a call. `result` is null as the call enters.
void report(std::string_view name, const void* parameters, CUresult* result);

template <typename Body>
CUresult traced(std::string_view name, const void* parameters, Body body) {
  report(name, parameters, nullptr);
  CUresult result = body();
  report(name, parameters, &result);
  return result;
}

/// Runs host functions on a thread of the driver's. Every stream is busy until they return.
void run_later(std::function<void()> functions);

/// Returns whether the stream is being captured, and so has taken the function.
bool capture_host_function(CUstream stream, CUDA_HOST_NODE_PARAMS function);
/// Returns whether a capture forbids this thread to wait, and has been spoiled.
bool spoil_capture();

}  // namespace fake
