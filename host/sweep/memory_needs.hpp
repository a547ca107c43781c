#pragma once

#include "device/cuda/cuda_driver.hpp"

namespace streamjam {

/// Throws InputError if that many processes of the plan need more memory than is free, on the GPU or the
/// host.
void check_memory_needs(const Plan& plan, std::uint64_t processes, const GpuReport& gpu);

}  // namespace streamjam
