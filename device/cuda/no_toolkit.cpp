#include "device/cuda/cuda_driver.hpp"

namespace streamjam {
namespace {

constexpr const char* reason = "this streamjam was built without the CUDA Toolkit";

}  // namespace

GpuReport find_gpu(int /*device*/, bool /*measures_free_memory*/) {
  return GpuReport::of(GpuReport::Status::absent, reason);
}

// NOLINTNEXTLINE(performance-unnecessary-value-param): the real driver keeps the runner.
std::unique_ptr<Driver> make_cuda_driver(const Journal& /*journal*/, CallbackRunner /*run_callback*/,
                                         int /*device*/) {
  throw DriverError("no-toolkit", reason);
}

}  // namespace streamjam
