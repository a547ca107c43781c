// A library that stands in front of the stand-in for the driver. It is a CUPTI that reports a few of the
// driver's calls, and it has functions that only a later driver might.

#include <dlfcn.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <string_view>
#include <utility>

#include "tests/watch/driver_programs/support.hpp"

namespace {

std::atomic<bool> has_subscriber;
std::atomic<bool> refuses_callbacks;

/// Tells CUPTI's subscriber of a call. `result` is null as the call enters.
void report(std::string_view name, const void* parameters, CUresult* result);

/// Calls the driver's function of this name.
template <typename... Arguments>
CUresult pass_on(const char* name, Arguments... arguments) {
  return reinterpret_cast<CUresult (*)(Arguments...)>(dlsym(RTLD_NEXT, name))(arguments...);
}

/// The subscriber may change the parameters, so the arguments must refer to them.
template <typename... Arguments>
CUresult traced(const char* name, const void* parameters, const Arguments&... arguments) {
  report(name, parameters, nullptr);
  CUresult result = pass_on(name, arguments...);
  report(name, parameters, &result);
  return result;
}

/// A later form of cuStreamSynchronize, whose first parameter is no stream. It is not exported.
CUresult synchronize_in_future(long /*number*/) {
  return CUDA_SUCCESS;
}

}  // namespace

void take_cupti() {
  has_subscriber = true;
}
bool is_cupti_taken() {
  return has_subscriber;
}
void refuse_cupti_callbacks() {
  refuses_callbacks = true;
}

// NOLINTBEGIN(readability-identifier-naming,readability-inconsistent-declaration-parameter-name): as the
// driver's.
CUresult cuInit(unsigned flags) {
  return pass_on("cuInit", flags);
}

CUresult cuStreamCreate(CUstream* stream, unsigned flags) {
  const std::pair given{stream, flags};
  return traced("cuStreamCreate", &given, stream, flags);
}

CUresult cuLaunchKernel(CUfunction function, unsigned x, unsigned y, unsigned z, unsigned block_x,
                        unsigned block_y, unsigned block_z, unsigned shared, CUstream stream,
                        void** arguments, void** extra) {
  const struct {
    CUfunction function;
    std::array<unsigned, 7> shape;
    CUstream stream;
  } given{function, {x, y, z, block_x, block_y, block_z, shared}, stream};
  return traced("cuLaunchKernel", &given, function, x, y, z, block_x, block_y, block_z, shared, stream,
                arguments, extra);
}

CUresult cuLaunchHostFunc(CUstream stream, CUhostFn function, void* argument) {
  // NOLINTNEXTLINE(misc-const-correctness): a subscriber changes it.
  std::pair given{stream, CUDA_HOST_NODE_PARAMS{function, argument}};
  return traced("cuLaunchHostFunc", &given, stream, given.second.fn, given.second.userData);
}

CUresult cuStreamSynchronize(CUstream stream) {
  return traced("cuStreamSynchronize", static_cast<const void*>(&stream), stream);
}

CUresult cuMemFree(CUdeviceptr memory) {
  return traced("cuMemFree_v2", &memory, memory);
}

CUresult cuFutureFunction(double* sum, long a, long b, long c, long d, long e, long f, long g, long h,
                          float real, double wide) {
  if (sum == nullptr) _exit(0);
  *sum = static_cast<double>(a + b + c + d + e + f + g + h) + real + wide;
  return CUDA_SUCCESS;
}

CUresult cuSlowFunction() {
  sleep(2);  // NOLINT(concurrency-mt-unsafe): it is safe in glibc.
  return CUDA_SUCCESS;
}

CUresult cuGetProcAddress(const char* symbol, void** found, int version, cuuint64_t flags,
                          CUdriverProcAddressQueryResult* status) {
  if (std::string_view(symbol) == "cuGetProcAddress") {
    *found = reinterpret_cast<void*>(cuGetProcAddress);
  } else if (version >= 99000) {
    *found = reinterpret_cast<void*>(synchronize_in_future);
  } else {
    return pass_on("cuGetProcAddress_v2", symbol, found, version, flags, status);
  }
  return CUDA_SUCCESS;
}
// NOLINTEND(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)

#ifdef STREAMJAM_CUPTI_FILE

#include <cupti.h>

namespace {

constexpr std::array<std::string_view, 6> names{
    "", "cuStreamCreate", "cuLaunchKernel", "cuStreamSynchronize", "cuMemFree_v2", "cuLaunchHostFunc"};
std::atomic<CUpti_CallbackFunc> subscriber;
void* subscribers_data;

void report(std::string_view name, const void* parameters, CUresult* result) {
  const CUpti_CallbackData data{.callbackSite = result == nullptr ? CUPTI_API_ENTER : CUPTI_API_EXIT,
                                .functionParams = parameters,
                                .functionReturnValue = result};
  const auto id = static_cast<CUpti_CallbackId>(std::ranges::find(names, name) - names.begin());
  if (const auto callback = subscriber.load())
    callback(subscribers_data, CUPTI_CB_DOMAIN_DRIVER_API, id, &data);
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): CUPTI's names are in another style.
CUptiResult cuptiSubscribe(CUpti_SubscriberHandle* /*handle*/, CUpti_CallbackFunc callback, void* user) {
  if (has_subscriber.exchange(true)) return CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
  subscribers_data = user;
  subscriber = callback;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiGetCallbackName(CUpti_CallbackDomain /*domain*/, std::uint32_t id, const char** name) {
  if (id >= names.size()) return CUPTI_ERROR_INVALID_PARAMETER;
  *name = names.at(id).begin();
  return CUPTI_SUCCESS;
}

CUptiResult cuptiEnableCallback(std::uint32_t /*enable*/, CUpti_SubscriberHandle /*handle*/,
                                CUpti_CallbackDomain /*domain*/, CUpti_CallbackId /*id*/) {
  return refuses_callbacks ? CUPTI_ERROR_NOT_SUPPORTED : CUPTI_SUCCESS;
}

CUptiResult cuptiGetResultString(CUptiResult /*result*/, const char** /*words*/) {
  return CUPTI_ERROR_NOT_SUPPORTED;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

#else

namespace {

void report(std::string_view /*name*/, const void* /*parameters*/, CUresult* /*result*/) {}

}  // namespace

#endif
