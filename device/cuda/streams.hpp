#pragma once

#include <atomic>
#include <vector>

#include "common/plan/plan.hpp"
#include "device/cuda/check.hpp"
#include "device/cuda/green_contexts.hpp"

namespace streamjam::cuda {

/// A plan's streams, and the green contexts of those that have one.
class Streams {
 public:
  Streams(const Plan& plan, int device);
  ~Streams();
  Streams(const Streams&) = delete;
  Streams& operator=(const Streams&) = delete;

  /// The handle that the op passes to CUDA.
  [[nodiscard]] cudaStream_t of(const Op& op) const {
    return op.passes_stream_zero ? nullptr : handles_[op.stream].load(std::memory_order_acquire);
  }

  /// If an earlier stream had the same name, the new one first waits for that stream's work, because the
  /// journal takes all work under one name to run in order.
  void create(Index stream);
  void destroy(Index stream);

  /// Waits for the streams of the green contexts. cudaDeviceSynchronize is documented to do that too, but it
  /// can return while a graph still runs in one.
  void synchronize_green() const;

 private:
  const Plan& plan_;
  std::vector<std::atomic<cudaStream_t>> handles_;
  /// For each stream, an event that marks the end of the last one that had its name.
  std::vector<OwnedEvent> handovers_;
  GreenContexts green_contexts_;
  /// Streams whose name was given to a new one without a destroy. They are kept, as a program would leak
  /// them.
  std::vector<std::vector<OwnedStream>> abandoned_;
};

}  // namespace streamjam::cuda
