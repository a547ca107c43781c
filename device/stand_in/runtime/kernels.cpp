// The functions that nvcc's generated code calls, which crt/host_runtime.h declares, and questions about
// kernels.

#include <array>

#include "device/stand_in/driver/for_runtime.hpp"
#include "device/stand_in/runtime/entry.hpp"

using namespace streamjam::stand_in::runtime;

namespace {

/// What is between <<< and >>>.
struct Configuration {
  dim3 grid;
  dim3 block;
  std::size_t shared = 0;
  cudaStream_t stream = nullptr;
};

/// A launch's arguments may themselves launch kernels.
constinit thread_local std::array<Configuration, 16> configurations{};
constinit thread_local std::size_t open_configurations = 0;

CUmodule module_at(void** handle) {
  return reinterpret_cast<CUmodule>(handle);
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name,readability-identifier-naming): they are
// CUDA's. NOLINTBEGIN(bugprone-reserved-identifier): so are these.
extern "C" {

void** __cudaRegisterFatBinary(void* /*code*/) {
  return reinterpret_cast<void**>(streamjam_add_module());
}

void __cudaRegisterFatBinaryEnd(void** /*module*/) {}

void __cudaUnregisterFatBinary(void** module) {
  streamjam_remove_module(module_at(module));
}

char __cudaInitModule(void** /*module*/) {
  return 1;
}

void __cudaRegisterFunction(void** module, const char* host_function, char* /*device_function*/,
                            const char* name) {
  streamjam_add_kernel(module_at(module), name, host_function);
}

void __cudaRegisterVar(void** module, const char* host_variable, char* /*device_variable*/, const char* name,
                       int /*is_extern*/, std::size_t bytes) {
  streamjam_add_variable(module_at(module), name, bytes, host_variable);
}

void __cudaRegisterManagedVar() {
  streamjam_not_modelled("a __managed__ variable");
}

unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, std::size_t shared, cudaStream_t stream) {
  if (open_configurations == configurations.size()) return result_of(cudaErrorInvalidConfiguration);
  configurations.at(open_configurations++) = {grid, block, shared, stream};
  return 0;
}

cudaError_t __cudaPopCallConfiguration(dim3* grid, dim3* block, std::size_t* shared, void* stream) {
  if (open_configurations == 0) return result_of(cudaErrorMissingConfiguration);
  const Configuration& latest = configurations.at(--open_configurations);
  *grid = latest.grid;
  *block = latest.block;
  *shared = latest.shared;
  *static_cast<cudaStream_t*>(stream) = latest.stream;
  return cudaSuccess;
}

cudaError_t __cudaGetKernel(cudaKernel_t* kernel, const void* host_function) {
  *kernel = reinterpret_cast<cudaKernel_t>(function_at(host_function));
  return cudaSuccess;
}
}
// NOLINTEND(bugprone-reserved-identifier)

cudaError_t cudaGetKernel(cudaKernel_t* kernel, const void* host_function) {
  return kernel != nullptr ? __cudaGetKernel(kernel, host_function) : result_of(cudaErrorInvalidValue);
}

cudaError_t cudaGetFuncBySymbol(cudaFunction_t* function, const void* host_function) {
  return in_context(
      [&] { return cuKernelGetFunction(function, reinterpret_cast<CUkernel>(function_at(host_function))); });
}

cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* found, const void* kernel) {
  return in_context([&] {
    if (found == nullptr) return CUDA_ERROR_INVALID_VALUE;
    *found = {};
    CUresult status = CUDA_SUCCESS;
    for (const auto& [member, attribute] :
         {std::pair{&found->maxThreadsPerBlock, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK},
          {&found->numRegs, CU_FUNC_ATTRIBUTE_NUM_REGS},
          {&found->ptxVersion, CU_FUNC_ATTRIBUTE_PTX_VERSION},
          {&found->binaryVersion, CU_FUNC_ATTRIBUTE_BINARY_VERSION},
          {&found->maxDynamicSharedSizeBytes, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES},
          {&found->preferredShmemCarveout, CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT}}) {
      if (status == CUDA_SUCCESS) status = cuFuncGetAttribute(member, attribute, function_at(kernel));
    }
    return status;
  });
}

cudaError_t cudaFuncSetAttribute(const void* kernel, cudaFuncAttribute attribute, int value) {
  return in_context([&] {
    return cuFuncSetAttribute(function_at(kernel), static_cast<CUfunction_attribute>(attribute), value);
  });
}

cudaError_t cudaFuncSetCacheConfig(const void* kernel, cudaFuncCache preference) {
  return in_context(
      [&] { return cuFuncSetCacheConfig(function_at(kernel), static_cast<CUfunc_cache>(preference)); });
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, const void* kernel, int block,
                                                          std::size_t shared) {
  return cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(blocks, kernel, block, shared, 0);
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int* blocks, const void* kernel, int block,
                                                                   std::size_t shared, unsigned flags) {
  return in_context([&] {
    return cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(blocks, function_at(kernel), block, shared,
                                                                flags);
  });
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name,readability-identifier-naming)
