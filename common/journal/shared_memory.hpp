#pragma once

#include <cstddef>
#include <span>
#include <string_view>

namespace streamjam {

/// Zeroed memory that a child process can map by an inherited descriptor. It has no name in any file
/// system, so nothing is left behind however its users end. Failures throw std::system_error.
class SharedMemory {
 public:
  static SharedMemory create(std::size_t bytes);
  static SharedMemory holding(std::string_view content);
  /// Maps all of the memory behind `descriptor`, and owns the descriptor.
  explicit SharedMemory(int descriptor);
  ~SharedMemory();
  SharedMemory(const SharedMemory&) = delete;
  SharedMemory& operator=(const SharedMemory&) = delete;

  [[nodiscard]] std::span<std::byte> bytes() const { return bytes_; }
  [[nodiscard]] int descriptor() const { return descriptor_; }

 private:
  int descriptor_;
  std::span<std::byte> bytes_;
};

}  // namespace streamjam
