#include <cuda_runtime_api.h>
#include <unistd.h>

#include "common/text/format.hpp"
#include "device/cuda/cuda_driver.hpp"

namespace streamjam {

GpuReport find_gpu(int device, bool measures_free_memory) {
  using Status = GpuReport::Status;
  int count = 0;
  cudaError_t result = cudaGetDeviceCount(&count);
  if (result == cudaErrorNoDevice) return GpuReport::of(Status::absent, "CUDA sees no GPU");
  int driver_version = 0;
  cudaDriverGetVersion(&driver_version);
  const bool has_no_driver = result == cudaErrorStubLibrary || (result != cudaSuccess && driver_version == 0);
  if (has_no_driver && access("/dev/nvidiactl", F_OK) != 0) {
    return GpuReport::of(Status::absent, "this machine has no NVIDIA driver");
  }
  if (result == cudaSuccess && device >= count) {
    return GpuReport::of(Status::no_such_device, text("there is no device {}; CUDA sees {}", device, count));
  }

  cudaDeviceProp gpu{};
  if (result == cudaSuccess) result = cudaGetDeviceProperties(&gpu, device);
  std::size_t free = 0;
  std::size_t total = 0;
  if (result == cudaSuccess && measures_free_memory) result = cudaSetDevice(device);
  if (result == cudaSuccess && measures_free_memory) result = cudaMemGetInfo(&free, &total);
  if (result != cudaSuccess) {
    return GpuReport::of(Status::broken, text("the NVIDIA driver does not work: {} ({})",
                                              cudaGetErrorString(result), cudaGetErrorName(result)));
  }
  GpuReport report =
      GpuReport::of(Status::found, static_cast<const char*>(gpu.name),
                    {.sms = static_cast<std::uint64_t>(gpu.multiProcessorCount),
                     .blocks_per_sm = static_cast<std::uint64_t>(gpu.maxBlocksPerMultiProcessor),
                     .threads_per_sm = static_cast<std::uint64_t>(gpu.maxThreadsPerMultiProcessor),
                     .shared_per_sm = gpu.sharedMemPerMultiprocessor,
                     .reserved_shared_per_block = gpu.reservedSharedMemPerBlock});
  report.has_programmatic_launch = gpu.major >= 9;
  report.free_bytes = free;
  return report;
}

}  // namespace streamjam
