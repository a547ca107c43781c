// cuGetProcAddress, and the functions that only some toolkits declare.

#include <unistd.h>

#include "tests/watch/fake_driver/inside.hpp"

namespace {

/// A later form of cuStreamSynchronize, whose first parameter is no stream. It is not exported.
CUresult synchronize_in_future(long /*number*/) {
  return CUDA_SUCCESS;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming,readability-inconsistent-declaration-parameter-name): as the
// driver's.
extern "C" CUresult cuStreamSynchronize_ptsz(CUstream /*stream*/) {
  return CUDA_SUCCESS;
}

extern "C" CUresult cuCtxSynchronize_v2(CUcontext /*context*/) {
  return cuStreamSynchronize(nullptr);
}

CUresult cuFutureFunction(double* sum, long a, long b, long c, long d, long e, long f, long g, long h,
                          float real, double wide) {
  if (sum == nullptr) _exit(0);
  *sum = static_cast<double>(a + b + c + d + e + f + g + h) + real + wide;
  return CUDA_SUCCESS;
}

CUresult cuGetProcAddress(const char* symbol, void** found, int version, cuuint64_t flags,
                          CUdriverProcAddressQueryResult* /*status*/) {
  const std::string_view name = symbol;
  const auto give = [&](auto* function) { *found = reinterpret_cast<void*>(function); };
  *found = nullptr;
  if (name == "cuGetProcAddress") give(cuGetProcAddress);
  if (name == "cuInit") give(cuInit);
  if (name == "cuCtxSynchronize") give(cuCtxSynchronize_v2);
  if (name == "cuFutureFunction") give(cuFutureFunction);
  if (name == "cuStreamSynchronize") {
    give(flags == CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM ? cuStreamSynchronize_ptsz
                                                                : cuStreamSynchronize);
    if (version >= 99000) give(synchronize_in_future);
  }
  return CUDA_SUCCESS;
}
// NOLINTEND(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)
