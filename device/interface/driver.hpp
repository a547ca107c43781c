#pragma once

#include <cstdint>
#include <functional>
#include <stdexcept>
#include <string>

#include "common/journal/streak.hpp"
#include "common/plan/op.hpp"

namespace streamjam {

/// One execution of an op that calls CUDA.
struct Request {
  const Op* op = nullptr;
  /// Which execution of the op this is, from 1.
  std::uint64_t ordinal = 1;
  /// The kernels that the op's lane was given before. A kernel checks that they have all finished.
  std::uint32_t kernels_before = 0;
};

class DriverError : public std::runtime_error {
 public:
  DriverError(std::string error_name, const std::string& message)
      : std::runtime_error(message), name(std::move(error_name)) {}

  /// Such as `cudaErrorMemoryAllocation`.
  std::string name;
};

/// Performs a callback op's steps. A driver calls it on a thread of its own, and it never throws.
using CallbackRunner = std::function<void(const Op&)>;

/// CUDA, or a model of it. A driver is made for one plan, with all that exists before the threads start.
/// Its kernels report to the run's journal. Failures throw DriverError.
class Driver {
 public:
  Driver() = default;
  virtual ~Driver() = default;
  Driver(const Driver&) = delete;
  Driver& operator=(const Driver&) = delete;

  /// Prepares the calling thread to act as this thread of the plan.
  virtual void attach(Index thread) = 0;
  /// Makes the call, and blocks whenever CUDA would.
  virtual void call(const Request& request) = 0;
  /// Launches the kernel, and then the streak's next one for as long as the streak goes on. If the first
  /// kernel is empty, they all are, and have its shape.
  virtual void launch_streak(Request request, Streak& streak) {
    for (call(request); streak.goes_on(); call(request)) {
      request.op += streak.op_stride();
      request.ordinal += 1 - streak.op_stride();
      ++request.kernels_before;
    }
  }
  /// Waits for all work, once every thread has ended.
  virtual void drain() = 0;
};

}  // namespace streamjam
