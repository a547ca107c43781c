#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "common/finding/stack.hpp"

namespace streamjam::watched {

/// Device code in an ELF image that has been relocated to where it runs.
struct DeviceCode {
  /// Empty if the image does not hold the kernel.
  std::string kernel;
  Stack stack;
};

/// Names the kernel that begins at `entry`, and gives the frames of its thread's `addresses`, innermost
/// first.
DeviceCode read_cubin(std::string_view image, std::uint64_t entry,
                      const std::vector<std::uint64_t>& addresses);

}  // namespace streamjam::watched
