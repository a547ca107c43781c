#pragma once

#include <vector>

#include "common/journal/journal.hpp"
#include "device/cuda/buffers.hpp"
#include "device/cuda/kernel_arguments.hpp"
#include "device/cuda/kernel_library.hpp"
#include "device/cuda/stream_calls.hpp"
#include "device/interface/driver.hpp"

namespace streamjam::cuda {

/// A launch that is ready to make. It has cache lines of its own, since the next one may be another
/// thread's.
struct alignas(64) Launch {
  const void* kernel = nullptr;
  Shape shape;
  KernelArguments arguments{};

  cudaError_t in(cudaStream_t stream, const StreamCalls& calls) {
    void* argument = &arguments;
    return calls.launch(kernel, shape.grid, shape.block, &argument, shape.shared, stream);
  }
  /// A programmatic dependent launch, after a kernel in an explicit stream.
  cudaError_t early_in(cudaStream_t stream);
};

/// Prepares every launch of a plan, and owns the memory through which its kernels report.
class Kernels {
 public:
  /// Maps the journal for the GPU, and loads every kernel that is not meant to be cold.
  Kernels(const Journal& journal, const Buffers& buffers);

  /// The op's launch, with its arguments set for this request. Only the op's own thread may call this. The
  /// launches of all ops lie in an array, in the order of the ops.
  Launch& for_stream(const Request& request);
  [[nodiscard]] Launch for_graph(Index graph, const Plan::GraphNode& node);

  /// The GPU's address of something in the journal's mapped pages.
  template <typename Record>
  [[nodiscard]] Record* mapped(Record* record) const {
    return reinterpret_cast<Record*>(mapped_pages_ +
                                     (reinterpret_cast<std::byte*>(record) - journal_.gpu_pages().data()));
  }

  [[nodiscard]] const void* empty_kernel() const { return warm_.empty_kernel(); }
  /// For an op that runs a user's function, for_stream gives the marker kernel that goes before the function.
  /// This gives the one that goes after it.
  [[nodiscard]] Launch closing_marker(const Launch& opening) const {
    return {closing_marker_, opening.shape, opening.arguments};
  }

 private:
  [[nodiscard]] const void* kernel_of(const Op& op) const;
  [[nodiscard]] KernelArguments arguments_of(const Op& op) const;

  const Journal& journal_;
  const Buffers& buffers_;
  Owned<void*, cudaHostUnregister> registration_;
  std::byte* mapped_pages_ = nullptr;
  DeviceMemory run_cell_;
  DeviceMemory lane_cells_;
  DeviceMemory graph_cells_;
  DeviceMemory buffer_versions_;
  KernelLibrary warm_;
  const void* closing_marker_ = warm_.closing_marker();
  std::vector<KernelLibrary> cold_;
  /// Indexed by op.
  std::vector<Launch> launches_;
};

}  // namespace streamjam::cuda
