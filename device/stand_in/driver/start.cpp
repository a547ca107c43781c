// Starting the driver, and finding its functions and the names of its errors.

#include <dlfcn.h>

#include <cstdlib>

#include "device/stand_in/driver/entry.hpp"
#include "device/stand_in/driver/exports.hpp"
#include "device/stand_in/machine/notes.hpp"

using namespace streamjam::stand_in;

namespace {

/// The real driver loads a tool in this way, as CUPTI's documentation describes.
void load_tool() {
  const char* path =
      std::getenv("CUDA_INJECTION64_PATH");  // NOLINT(concurrency-mt-unsafe): as the driver does.
  // NOLINTNEXTLINE(clang-analyzer-optin.taint.GenericTaint): that is what the variable is for.
  void* tool = path != nullptr ? dlopen(path, RTLD_NOW) : nullptr;
  if (void* initialize = tool != nullptr ? dlsym(tool, "InitializeInjection") : nullptr)
    reinterpret_cast<int (*)()>(initialize)();
}

/// The version of CUDA that brought a form of a function, where an older form is modelled too.
int first_version_with(std::string_view form) {
  static const std::map<std::string_view, int> versions{{"cuGetProcAddress_v2", 12000},
                                                        {"cuCtxCreate_v3", 11040},
                                                        {"cuCtxCreate_v4", 12050},
                                                        {"cuCtxGetDevice_v2", 13000},
                                                        {"cuCtxSynchronize_v2", 13000},
                                                        {"cuGraphAddDependencies_v2", 12030},
                                                        {"cuStreamGetCaptureInfo_v3", 12030},
                                                        {"cuStreamGetCtx_v2", 12050}};
  const auto found = versions.find(form);
  return found != versions.end() ? found->second : 0;
}

void* entry_point(const std::string& name, int version, bool is_per_thread) {
  for (const char* suffix : {"_v4", "_v3", "_v2", ""}) {
    const std::string form = name + suffix;
    if (version < first_version_with(form)) continue;
    for (const char* stream : {"_ptsz", "_ptds", ""}) {
      void* found = is_per_thread || *stream == '\0' ? exported(form + stream) : nullptr;
      if (found != nullptr) return found;
    }
  }
  return nullptr;
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name,readability-identifier-naming): they are
// CUDA's.
CUresult cuInit(unsigned flags) {
  if (Machine::is_in_forked_child()) return CUDA_ERROR_NOT_INITIALIZED;
  return guarded([&] {
    require(flags == 0);
    if (Machine::is_running()) return;
    check_libraries();
    {
      const std::scoped_lock lock(machine().lock);
      if (Machine::is_running()) return;
      machine().start();
    }
    load_tool();
  });
}

CUresult cuDriverGetVersion(int* version) {
  return guarded([&] {
    check_libraries();
    out(version) = CUDA_VERSION;
  });
}

// Only NVIDIA's own libraries ask for the driver's private tables.
CUresult cuGetExportTable(const void** /*table*/, const CUuuid* /*id*/) {
  check_libraries();
  give_up(NoteKind::real_runtime);
}

CUresult cuGetProcAddress(const char* name, void** found, int version, cuuint64_t flags,
                          CUdriverProcAddressQueryResult* status) {
  return guarded([&] {
    require(name != nullptr);
    out(found) = entry_point(name, version, flags == CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM);
    if (status != nullptr)
      *status = *found != nullptr ? CU_GET_PROC_ADDRESS_SUCCESS : CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND;
  });
}

CUresult cuGetErrorName(CUresult error, const char** name) {
  return guarded([&] {
    out(name) = name_of_error(error);
    require(*name != nullptr);
  });
}

CUresult cuGetErrorString(CUresult error, const char** words) {
  return cuGetErrorName(error, words);
}

extern "C" CUresult first_cuGetProcAddress(const char* name, void** found, int version,
                                           cuuint64_t flags) __asm__("cuGetProcAddress");
CUresult first_cuGetProcAddress(const char* name, void** found, int version, cuuint64_t flags) {
  const CUresult result = cuGetProcAddress(name, found, version, flags, nullptr);
  return result == CUDA_SUCCESS && *found == nullptr ? CUDA_ERROR_NOT_FOUND : result;
}

extern "C" CUresult cuProfilerStart() {
  return CUDA_SUCCESS;
}

extern "C" CUresult cuProfilerStop() {
  return CUDA_SUCCESS;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name,readability-identifier-naming)
