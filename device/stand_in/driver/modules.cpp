// Modules, libraries, and questions about kernels.

#include <cstring>
#include <fstream>

#include "common/base/limits.hpp"
#include "device/stand_in/driver/actions.hpp"
#include "device/stand_in/driver/entry.hpp"

using namespace streamjam;
using namespace streamjam::stand_in;

namespace {

/// The text of an image that is PTX. A cubin or a fat binary has a zero among its first few bytes.
std::string ptx_in(const void* image) {
  if (image == nullptr) throw Refusal(CUDA_ERROR_INVALID_VALUE);
  const auto* const letters = static_cast<const char*>(image);
  return std::strstr(letters, ".version") != nullptr ? letters : "";
}

CUmodule module_from_file(const char* path) {
  require(path != nullptr && std::ifstream(path).is_open(), CUDA_ERROR_FILE_NOT_FOUND);
  return machine().code.add_module();
}

void load_module(CUmodule module) {
  const auto kept = machine().code.module(module);
  load(working_context(), *kept);
}

/// The first question about a kernel loads it.
std::shared_ptr<Kernel> loaded_kernel(const void* handle) {
  auto kernel = machine().code.kernel(handle);
  load(working_context(), *kernel);
  return kernel;
}

int usual_attribute(CUfunction_attribute attribute) {
  switch (attribute) {
    case CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK: return limits::block;
    case CU_FUNC_ATTRIBUTE_NUM_REGS: return 32;
    case CU_FUNC_ATTRIBUTE_PTX_VERSION:
    case CU_FUNC_ATTRIBUTE_BINARY_VERSION: return 90;
    case CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES: return 48U << 10U;
    case CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT: return -1;
    default: return 0;
  }
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name,readability-identifier-naming): they are
// CUDA's.
CUresult cuModuleLoadData(CUmodule* module, const void* image) {
  return gpu_call([&] {
    working_context();
    load_module(out(module) = machine().code.add_module(ptx_in(image)));
  });
}

CUresult cuModuleLoadDataEx(CUmodule* module, const void* image, unsigned /*count*/,
                            CUjit_option* /*options*/, void** /*values*/) {
  return cuModuleLoadData(module, image);
}

CUresult cuModuleLoadFatBinary(CUmodule* module, const void* image) {
  return cuModuleLoadData(module, image);
}

CUresult cuModuleLoad(CUmodule* module, const char* path) {
  return gpu_call([&] {
    working_context();
    load_module(out(module) = module_from_file(path));
  });
}

CUresult cuModuleUnload(CUmodule module) {
  return gpu_call([&] {
    const auto kept = machine().code.module(module);
    make_call(working_context(), OpKind::free, Call::free);
    machine().code.remove_module(module);
  });
}

CUresult cuModuleGetFunction(CUfunction* function, CUmodule module, const char* name) {
  return gpu_call([&] {
    require(name != nullptr);
    loaded_kernel(out(function) = machine().code.add_kernel(module, name));
  });
}

CUresult cuModuleGetLoadingMode(CUmoduleLoadingMode* mode) {
  return plain_call([&] {
    out(mode) = machine().rules().loads_eagerly() ? CU_MODULE_EAGER_LOADING : CU_MODULE_LAZY_LOADING;
  });
}

CUresult cuLibraryLoadData(CUlibrary* library, const void* image, CUjit_option* /*options*/,
                           void** /*values*/, unsigned /*count*/, CUlibraryOption* /*own_options*/,
                           void** /*own_values*/, unsigned /*own_count*/) {
  return plain_call(
      [&] { out(library) = reinterpret_cast<CUlibrary>(machine().code.add_module(ptx_in(image))); });
}

CUresult cuLibraryLoadFromFile(CUlibrary* library, const char* path, CUjit_option* /*options*/,
                               void** /*values*/, unsigned /*count*/, CUlibraryOption* /*own_options*/,
                               void** /*own_values*/, unsigned /*own_count*/) {
  return plain_call([&] { out(library) = reinterpret_cast<CUlibrary>(module_from_file(path)); });
}

CUresult cuLibraryUnload(CUlibrary library) {
  return cuModuleUnload(reinterpret_cast<CUmodule>(library));
}

CUresult cuLibraryGetKernel(CUkernel* kernel, CUlibrary library, const char* name) {
  return plain_call([&] {
    require(name != nullptr);
    out(kernel) =
        reinterpret_cast<CUkernel>(machine().code.add_kernel(reinterpret_cast<CUmodule>(library), name));
  });
}

CUresult cuKernelGetFunction(CUfunction* function, CUkernel kernel) {
  return gpu_call([&] { loaded_kernel(out(function) = reinterpret_cast<CUfunction>(kernel)); });
}

extern "C" CUresult cuFuncLoad(CUfunction function) {
  return gpu_call([&] { loaded_kernel(function); });
}

extern "C" CUresult cuFuncGetName(const char** name, CUfunction function) {
  return plain_call([&] { out(name) = machine().code.kernel(function)->signature.mangled.c_str(); });
}

extern "C" CUresult cuKernelGetName(const char** name, CUkernel kernel) {
  return cuFuncGetName(name, reinterpret_cast<CUfunction>(kernel));
}

CUresult cuFuncGetAttribute(int* value, CUfunction_attribute attribute, CUfunction function) {
  return gpu_call([&] {
    const auto kernel = loaded_kernel(function);
    const auto given = kernel->attributes.find(attribute);
    out(value) = given != kernel->attributes.end() ? given->second : usual_attribute(attribute);
  });
}

CUresult cuFuncSetAttribute(CUfunction function, CUfunction_attribute attribute, int value) {
  return gpu_call([&] {
    const auto kernel = loaded_kernel(function);
    require(
        attribute != CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES ||
        (value >= 0 && std::cmp_less_equal(value, most_shared_per_block(machine().settings.profile.device))));
    kernel->attributes[attribute] = value;
  });
}

CUresult cuFuncSetCacheConfig(CUfunction function, CUfunc_cache /*preference*/) {
  return cuFuncLoad(function);
}

CUresult cuOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, CUfunction function, int block,
                                                     std::size_t shared) {
  return gpu_call([&] {
    loaded_kernel(function);
    out(blocks) = blocks_per_sm(current_context(), block, shared);
  });
}

CUresult cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int* blocks, CUfunction function, int block,
                                                              std::size_t shared, unsigned /*flags*/) {
  return cuOccupancyMaxActiveBlocksPerMultiprocessor(blocks, function, block, shared);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name,readability-identifier-naming)
