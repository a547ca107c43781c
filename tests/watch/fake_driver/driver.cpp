#include "tests/watch/fake_driver/driver.hpp"

#include <cupti.h>
#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdlib>
#include <string_view>
#include <thread>

namespace {

constexpr std::array<std::string_view, 6> names{
    "", "cuStreamCreate", "cuLaunchKernel", "cuStreamSynchronize", "cuMemFree_v2", "cuLaunchHostFunc"};
std::atomic<CUpti_CallbackFunc> subscriber;
void* subscribers_data;
std::array<char, 64> objects;
std::atomic<std::size_t> streams_made;
std::atomic<CUstream> consuming;
std::atomic<int> host_functions;

template <typename Body>
CUresult traced(std::string_view name, const void* parameters, Body body, const char* symbol = nullptr) {
  CUresult result = CUDA_SUCCESS;
  CUpti_CallbackData data{.functionParams = parameters,
                          .functionReturnValue = &result,
                          .symbolName = symbol,
                          .context = reinterpret_cast<CUcontext>(objects.data())};
  const auto id = static_cast<CUpti_CallbackId>(std::ranges::find(names, name) - names.begin());
  for (const auto site : {CUPTI_API_ENTER, CUPTI_API_EXIT}) {
    if (site == CUPTI_API_EXIT) result = body();
    data.callbackSite = site;
    if (const auto callback = subscriber.load()) callback(subscribers_data, CUPTI_CB_DOMAIN_DRIVER_API, id, &data);
  }
  return result;
}

bool is_busy(CUstream stream) {
  const bool is_legacy = stream == nullptr || stream == CU_STREAM_LEGACY;
  return host_functions > 0 || (consuming != nullptr && (is_legacy || stream == consuming));
}

CUresult wait_for(CUstream stream) {
  while (is_busy(stream)) std::this_thread::sleep_for(std::chrono::milliseconds(1));
  return CUDA_SUCCESS;
}

}  // namespace

void end_kernels() {
  consuming = nullptr;
}

void take_cupti() {
  subscriber = [](void*, CUpti_CallbackDomain, CUpti_CallbackId, const void*) {};
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
CUresult cuInit(unsigned /*flags*/) {
  if (const char* path = std::getenv("CUDA_INJECTION64_PATH"))  // NOLINT(concurrency-mt-unsafe)
    // NOLINTNEXTLINE(clang-analyzer-optin.taint.GenericTaint): the real driver does just this.
    reinterpret_cast<int (*)()>(dlsym(dlopen(path, RTLD_NOW), "InitializeInjection"))();
  return CUDA_SUCCESS;
}

CUresult cuStreamCreate(CUstream* stream, unsigned flags) {
  const cuStreamCreate_params given{stream, flags};
  return traced("cuStreamCreate", &given, [&] {
    *stream = reinterpret_cast<CUstream>(&objects.at(++streams_made));
    return CUDA_SUCCESS;
  });
}

CUresult cuLaunchKernel(CUfunction kernel, unsigned x, unsigned y, unsigned z, unsigned block_x,
                        unsigned block_y, unsigned block_z, unsigned shared, CUstream stream,
                        void** arguments, void** extra) {
  const cuLaunchKernel_params given{kernel,  x,      y,      z,         block_x, block_y,
                                    block_z, shared, stream, arguments, extra};
  const auto* name = reinterpret_cast<const char*>(kernel);
  const auto launch = [&] {
    if (std::string_view(name).find("consume") != std::string_view::npos) consuming = stream;
    return block_x > 1024 ? CUDA_ERROR_INVALID_VALUE : CUDA_SUCCESS;
  };
  return traced("cuLaunchKernel", &given, launch, name);
}

CUresult cuLaunchHostFunc(CUstream stream, CUhostFn function, void* argument) {
  cuLaunchHostFunc_params given{stream, function,
                                argument};  // NOLINT(misc-const-correctness): a subscriber changes it.
  return traced("cuLaunchHostFunc", &given, [&] {
    ++host_functions;
    std::thread([given] {
      given.fn(given.userData);
      --host_functions;
    }).detach();
    return CUDA_SUCCESS;
  });
}

CUresult cuStreamSynchronize(CUstream stream) {
  const cuStreamSynchronize_params given{stream};
  return traced("cuStreamSynchronize", &given, [&] { return wait_for(stream); });
}

CUresult cuMemFree(CUdeviceptr memory) {
  const cuMemFree_v2_params given{memory};
  return traced("cuMemFree_v2", &given, [] { return wait_for(nullptr); });
}

CUresult cuStreamQuery(CUstream stream) {
  return is_busy(stream) ? CUDA_ERROR_NOT_READY : CUDA_SUCCESS;
}
CUresult cuCtxSetCurrent(CUcontext /*context*/) {
  return CUDA_SUCCESS;
}
CUresult cuCtxGetCurrent(CUcontext* context) {
  *context = reinterpret_cast<CUcontext>(objects.data());
  return CUDA_SUCCESS;
}
extern "C" CUresult cuFuncGetName(const char** name, CUfunction kernel) {
  *name = reinterpret_cast<const char*>(kernel);
  return CUDA_SUCCESS;
}
CUresult cuCtxGetDevice(CUdevice* /*device*/) {
  return CUDA_SUCCESS;
}
CUresult cuDeviceGetAttribute(int* /*value*/, CUdevice_attribute /*which*/, CUdevice /*device*/) {
  return CUDA_ERROR_NOT_SUPPORTED;
}
CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode* /*mode*/) {
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetName(char* name, int size, CUdevice /*device*/) {
  std::string_view("no GPU").copy(name, size);
  return CUDA_SUCCESS;
}

CUresult cuGetErrorName(CUresult /*error*/, const char** name) {
  *name = "CUDA_ERROR_INVALID_VALUE";
  return CUDA_SUCCESS;
}

CUptiResult cuptiSubscribe(CUpti_SubscriberHandle* /*handle*/, CUpti_CallbackFunc callback, void* user) {
  subscribers_data = user;
  CUpti_CallbackFunc none = nullptr;
  return subscriber.compare_exchange_strong(none, callback) ? CUPTI_SUCCESS
                                                            : CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
}

CUptiResult cuptiGetCallbackName(CUpti_CallbackDomain /*domain*/, std::uint32_t id, const char** name) {
  if (id >= names.size()) return CUPTI_ERROR_INVALID_PARAMETER;
  *name = names.at(id).begin();
  return CUPTI_SUCCESS;
}

CUptiResult cuptiEnableCallback(std::uint32_t /*enable*/, CUpti_SubscriberHandle /*handle*/,
                                CUpti_CallbackDomain /*domain*/, CUpti_CallbackId /*id*/) {
  return CUPTI_SUCCESS;
}
CUptiResult cuptiGetResultString(CUptiResult /*result*/, const char** /*words*/) {
  return CUPTI_ERROR_NOT_SUPPORTED;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
