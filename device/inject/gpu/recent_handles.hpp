#pragma once

#include <array>
#include <cstdint>

namespace streamjam::inject {

/// Remembers one value for each of the latest handles, with no allocation.
template <typename Value, std::size_t Size>
class RecentHandles {
 public:
  struct Place {
    const void* handle = nullptr;
    Value value{};
  };

  /// The one place where the handle may be. It may hold another.
  Place& place_of(const void* handle) {
    constexpr std::uint64_t golden_ratio = 0x9e3779b97f4a7c15;
    return places_[(reinterpret_cast<std::uintptr_t>(handle) * golden_ratio >> 40U) % Size];
  }

 private:
  std::array<Place, Size> places_{};
};

}  // namespace streamjam::inject
