// What the GPUs say of themselves. They are all alike, and have the limits of the profile.

#include <cstdio>

#include "common/base/limits.hpp"
#include "device/stand_in/driver/actions.hpp"
#include "device/stand_in/driver/entry.hpp"

using namespace streamjam;
using namespace streamjam::stand_in;

namespace {

/// For a question about one GPU. The settings never change once the driver has started.
template <typename Body>
CUresult device_call(CUdevice device, const Body& body) {
  return quick_call([&] {
    check_caller();
    require(device >= 0 && std::cmp_less(device, machine().settings.gpus), CUDA_ERROR_INVALID_DEVICE);
    return body();
  });
}

/// What the profile does not give is as on an H100, and whatever is not modelled is said to be missing.
std::uint64_t attribute_of(CUdevice device, CUdevice_attribute attribute) {
  const DeviceLimits& gpu = machine().settings.profile.device;
  switch (attribute) {
    case CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT: return gpu.sms;
    case CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR: return gpu.blocks_per_sm;
    case CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR: return gpu.threads_per_sm;
    case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR: return gpu.shared_per_sm;
    case CU_DEVICE_ATTRIBUTE_RESERVED_SHARED_MEMORY_PER_BLOCK: return gpu.reserved_shared_per_block;
    case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN: return most_shared_per_block(gpu);
    case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK: return 48U << 10U;
    case CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK:
    case CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X:
    case CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y: return limits::block;
    case CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z: return 64;
    case CU_DEVICE_ATTRIBUTE_MAX_PITCH:
    case CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X: return std::numeric_limits<int>::max();
    case CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y:
    case CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z: return 65535;
    case CU_DEVICE_ATTRIBUTE_TOTAL_CONSTANT_MEMORY:
    case CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_BLOCK:
    case CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR: return 65536;
    case CU_DEVICE_ATTRIBUTE_WARP_SIZE: return 32;
    case CU_DEVICE_ATTRIBUTE_TEXTURE_ALIGNMENT: return 512;
    case CU_DEVICE_ATTRIBUTE_CLOCK_RATE: return 1'980'000;
    case CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE: return 2'619'000;
    case CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH: return 5120;
    case CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE: return 50U << 20U;
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR: return 9;
    case CU_DEVICE_ATTRIBUTE_ASYNC_ENGINE_COUNT: return 3;
    case CU_DEVICE_ATTRIBUTE_PCI_BUS_ID: return device + 1;
    case CU_DEVICE_ATTRIBUTE_GPU_OVERLAP:
    case CU_DEVICE_ATTRIBUTE_CAN_MAP_HOST_MEMORY:
    case CU_DEVICE_ATTRIBUTE_CONCURRENT_KERNELS:
    case CU_DEVICE_ATTRIBUTE_UNIFIED_ADDRESSING:
    case CU_DEVICE_ATTRIBUTE_STREAM_PRIORITIES_SUPPORTED:
    case CU_DEVICE_ATTRIBUTE_MANAGED_MEMORY:
    case CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS:
    case CU_DEVICE_ATTRIBUTE_COMPUTE_PREEMPTION_SUPPORTED:
    case CU_DEVICE_ATTRIBUTE_CAN_USE_HOST_POINTER_FOR_REGISTERED_MEM:
    case CU_DEVICE_ATTRIBUTE_CAN_USE_64_BIT_STREAM_MEM_OPS:
    case CU_DEVICE_ATTRIBUTE_CAN_USE_STREAM_WAIT_VALUE_NOR:
    case CU_DEVICE_ATTRIBUTE_COOPERATIVE_LAUNCH:
    case CU_DEVICE_ATTRIBUTE_HOST_REGISTER_SUPPORTED:
    case CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED: return 1;
    default: return 0;
  }
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name,readability-identifier-naming): they are
// CUDA's.
CUresult cuDeviceGetCount(int* count) {
  return quick_call([&] { out(count) = static_cast<int>(machine().settings.gpus); });
}

CUresult cuDeviceGet(CUdevice* device, int ordinal) {
  return device_call(ordinal, [&] { out(device) = ordinal; });
}

CUresult cuDeviceGetName(char* name, int size, CUdevice device) {
  return device_call(device, [&] {
    require(name != nullptr && size > 0);
    std::snprintf(name, size, "model of %s", machine().settings.profile.name.c_str());
  });
}

CUresult cuDeviceGetUuid(CUuuid* id, CUdevice device) {
  return device_call(device, [&] { out(id) = {{static_cast<char>(device + 1)}}; });
}

CUresult cuDeviceGetPCIBusId(char* id, int size, CUdevice device) {
  return device_call(device, [&] {
    require(id != nullptr && size > 0);
    std::snprintf(id, size, "0000:%02X:00.0", device + 1);
  });
}

CUresult cuDeviceTotalMem(std::size_t* bytes, CUdevice device) {
  return device_call(device, [&] { out(bytes) = Allocations::device_bytes; });
}

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute attribute, CUdevice device) {
  return device_call(device, [&] {
    require(attribute > 0 && attribute < CU_DEVICE_ATTRIBUTE_MAX);
    out(value) = static_cast<int>(attribute_of(device, attribute));
  });
}

CUresult cuDeviceCanAccessPeer(int* can, CUdevice device, CUdevice peer) {
  return device_call(device, [&] { return device_call(peer, [&] { out(can) = device != peer ? 1 : 0; }); });
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name,readability-identifier-naming)
