#pragma once

#include <cuda.h>

#include "device/stand_in/machine/machine.hpp"

// Turn the parameters of the driver's functions into work, for a stream or for a graph. They throw Refusal
// where CUDA would fail, and need the Machine's lock.
namespace streamjam::stand_in {

Launch launch_of(Context& context, CUfunction function, const CUlaunchConfig& launch, void** arguments,
                 void** extra);
Launch launch_of(const CUDA_KERNEL_NODE_PARAMS& node);
HostCall host_call_of(const CUDA_HOST_NODE_PARAMS& node);
/// How many blocks of this size one SM holds. Registers and static shared memory are not known.
int blocks_per_sm(const Context& context, int block, std::size_t shared);
std::size_t most_shared_per_block(const DeviceLimits& device);

Copy copy_of(const void* to, const void* from, std::size_t bytes);
Copy copy_of(const CUDA_MEMCPY2D& box);
Copy copy_of(const CUDA_MEMCPY3D& box);
/// Throws unless the rows are memory that CUDA knows of.
void require_known(const Rows& rows);
Fill fill_of(const CUDA_MEMSET_NODE_PARAMS& fill);
Word word_at(CUdeviceptr address, std::uint64_t bytes);

/// Allocates in the context, and returns the address. 0 bytes get a null address.
std::byte* allocate(Context& context, Memory kind, std::size_t bytes);
/// The allocation that starts at this address.
std::shared_ptr<Allocation> allocation_at(const void* start);

}  // namespace streamjam::stand_in
