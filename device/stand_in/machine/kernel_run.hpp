#pragma once

#include <cuda.h>

#include "device/stand_in/machine/pace.hpp"
#include "device/stand_in/machine/work.hpp"

// What a kernel does in place of running its code.
namespace streamjam::stand_in {

/// Reads the arguments that the kernel's description uses. `arguments` are as cuLaunchKernel takes them.
std::vector<Launch::Value> read_operands(const Kernel& kernel, void** arguments, Context& context);

/// Picks the case that holds, and announces. Returns the error of a kernel that uses a bad address.
CUresult begin_kernel(Launch& launch);
[[nodiscard]] bool may_kernel_end(const Launch& launch);
/// Whether the kernel's end depends on memory that the program's threads could change.
[[nodiscard]] bool watches_memory(const Launch& launch);
Duration length_of(const Launch& launch, Pace& pace);
/// Returns the kernel's fault, if it has one. Otherwise it makes the kernel's writes.
CUresult end_kernel(const Launch& launch);

}  // namespace streamjam::stand_in
