#pragma once

#include "device/cuda/check.hpp"

namespace streamjam::cuda {

/// One copy of the module in kernels.cu. To the driver each copy is a module of its own, which it loads
/// at first use unless loading is eager. So a run can have any number of cold kernels.
class KernelLibrary {
 public:
  KernelLibrary();

  /// The kernel with that stack, and with printf or not. It stays cold.
  [[nodiscard]] const void* find(std::uint64_t stack_bytes, bool prints) const;
  /// A kernel with no arguments that does nothing.
  [[nodiscard]] const void* empty_kernel() const { return find("empty"); }
  /// The two kernels that go before and after a user's function.
  [[nodiscard]] const void* opening_marker() const { return find("opening_marker"); }
  [[nodiscard]] const void* closing_marker() const { return find("closing_marker"); }

  /// Loads a kernel without launching it, and lets it use this much shared memory.
  static void load(const void* kernel, std::size_t shared_bytes);

 private:
  [[nodiscard]] const void* find(const char* name) const;

  Owned<cudaLibrary_t, cudaLibraryUnload> library_;
};

}  // namespace streamjam::cuda
