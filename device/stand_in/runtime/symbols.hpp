#pragma once

#include "device/stand_in/driver/for_runtime.hpp"
#include "device/stand_in/runtime/entry.hpp"

namespace streamjam::stand_in::runtime {

/// Calls `use` with the address and the size of a `__device__` variable.
template <typename Use>
cudaError_t with_symbol(const void* symbol, const Use& use) {
  return in_context([&] {
    CUdeviceptr start = 0;
    std::size_t bytes = 0;
    const auto status = static_cast<cudaError_t>(streamjam_find_variable(symbol, &start, &bytes));
    if (status == cudaErrorSymbolNotFound) return cudaErrorInvalidSymbol;
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the driver gives addresses as numbers.
    return status != cudaSuccess ? status : use(reinterpret_cast<std::byte*>(start), bytes);
  });
}

}  // namespace streamjam::stand_in::runtime
