#include <dlfcn.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cstdlib>
#include <thread>
#include <utility>

#include "tests/watch/fake_driver/inside.hpp"

using fake::traced;

namespace {

std::array<char, 64> objects;
std::atomic<std::size_t> streams_made;
std::atomic<CUstream> consuming;
std::atomic<int> host_functions;
std::atomic<bool> has_faulted;
std::atomic<pid_t> initialized_in;
thread_local bool is_in_host_function = false;

CUresult refusal() {
  if (initialized_in != getpid()) return CUDA_ERROR_NOT_INITIALIZED;
  return is_in_host_function ? CUDA_ERROR_NOT_PERMITTED : CUDA_SUCCESS;
}

bool is_busy(CUstream stream) {
  const bool is_legacy = stream == nullptr || stream == CU_STREAM_LEGACY;
  return host_functions > 0 || (consuming != nullptr && (is_legacy || stream == consuming));
}

CUresult wait_for(CUstream stream) {
  if (refusal() != CUDA_SUCCESS) return refusal();
  if (has_faulted) return CUDA_ERROR_ILLEGAL_ADDRESS;
  if (fake::spoil_capture()) return CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED;
  while (is_busy(stream)) std::this_thread::sleep_for(std::chrono::milliseconds(1));
  return CUDA_SUCCESS;
}

}  // namespace

void end_kernels() {
  consuming = nullptr;
}

void fake::run_later(std::function<void()> functions) {
  ++host_functions;
  std::thread([run = std::move(functions)] {
    is_in_host_function = true;
    run();
    --host_functions;
  }).detach();
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the driver's names are in another style.
CUresult cuInit(unsigned /*flags*/) {
  if (pid_t none = 0; !initialized_in.compare_exchange_strong(none, getpid())) return refusal();
  if (const char* path =
          std::getenv("CUDA_INJECTION64_PATH"))  // NOLINT(concurrency-mt-unsafe): nothing sets one.
    // NOLINTNEXTLINE(clang-analyzer-optin.taint.GenericTaint): the real driver does just this.
    reinterpret_cast<int (*)()>(dlsym(dlopen(path, RTLD_NOW), "InitializeInjection"))();
  return CUDA_SUCCESS;
}

CUresult cuStreamCreate(CUstream* stream, unsigned flags) {
  const std::pair given{stream, flags};
  return traced("cuStreamCreate", &given, [&] {
    *stream = reinterpret_cast<CUstream>(&objects.at(++streams_made));
    return CUDA_SUCCESS;
  });
}

CUresult cuLaunchKernel(CUfunction kernel, unsigned x, unsigned y, unsigned z, unsigned block_x,
                        unsigned block_y, unsigned block_z, unsigned shared, CUstream stream,
                        void** /*arguments*/, void** /*extra*/) {
  const struct {
    CUfunction kernel;
    std::array<unsigned, 7> shape;
    CUstream stream;
  } given{kernel, {x, y, z, block_x, block_y, block_z, shared}, stream};
  return traced("cuLaunchKernel", &given, [&] {
    if (std::string_view(reinterpret_cast<const char*>(kernel)).find("consume") != std::string_view::npos)
      consuming = stream;
    if (std::string_view(reinterpret_cast<const char*>(kernel)) == "stray") has_faulted = true;
    return block_x > 1024 ? CUDA_ERROR_INVALID_VALUE : CUDA_SUCCESS;
  });
}

CUresult cuLaunchHostFunc(CUstream stream, CUhostFn function, void* argument) {
  // NOLINTNEXTLINE(misc-const-correctness): a subscriber changes it.
  std::pair given{stream, CUDA_HOST_NODE_PARAMS{function, argument}};
  return traced("cuLaunchHostFunc", &given, [&] {
    if (!fake::capture_host_function(stream, given.second))
      fake::run_later([queued = given.second] { queued.fn(queued.userData); });
    return CUDA_SUCCESS;
  });
}

CUresult cuStreamSynchronize(CUstream stream) {
  return traced("cuStreamSynchronize", static_cast<const void*>(&stream), [&] { return wait_for(stream); });
}

CUresult cuMemFree(CUdeviceptr memory) {
  return traced("cuMemFree_v2", &memory, [] { return wait_for(nullptr); });
}

CUresult cuStreamQuery(CUstream stream) {
  if (has_faulted) return CUDA_ERROR_ILLEGAL_ADDRESS;
  return is_busy(stream) ? CUDA_ERROR_NOT_READY : CUDA_SUCCESS;
}
CUresult cuCtxSetCurrent(CUcontext /*context*/) {
  return CUDA_SUCCESS;
}
CUresult cuCtxGetCurrent(CUcontext* context) {
  if (refusal() == CUDA_SUCCESS) *context = reinterpret_cast<CUcontext>(objects.data());
  return refusal();
}
CUresult cuCtxGetDevice(CUdevice* /*device*/) {
  return CUDA_SUCCESS;
}
CUresult cuDeviceGetAttribute(int* /*value*/, CUdevice_attribute /*which*/, CUdevice /*device*/) {
  return CUDA_ERROR_NOT_SUPPORTED;
}
CUresult cuFuncGetAttribute(int* /*value*/, CUfunction_attribute /*which*/, CUfunction /*kernel*/) {
  return CUDA_ERROR_NOT_SUPPORTED;
}
CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode* /*mode*/) {
  return CUDA_SUCCESS;
}

CUresult cuModuleGetFunction(CUfunction* kernel, CUmodule /*module*/, const char* name) {
  *kernel = reinterpret_cast<CUfunction>(const_cast<char*>(name));
  return CUDA_SUCCESS;
}
CUresult cuModuleUnload(CUmodule /*module*/) {
  return refusal();
}
extern "C" CUresult cuFuncGetName(const char** name, CUfunction kernel) {
  *name = reinterpret_cast<const char*>(kernel);
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetName(char* name, int size, CUdevice /*device*/) {
  std::string_view("no GPU").copy(name, size);
  return CUDA_SUCCESS;
}

CUresult cuGetErrorName(CUresult error, const char** name) {
  switch (error) {
    case CUDA_ERROR_NOT_INITIALIZED: *name = "CUDA_ERROR_NOT_INITIALIZED"; break;
    case CUDA_ERROR_NOT_PERMITTED: *name = "CUDA_ERROR_NOT_PERMITTED"; break;
    case CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED: *name = "CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED"; break;
    default: *name = "CUDA_ERROR_INVALID_VALUE";
  }
  return CUDA_SUCCESS;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
