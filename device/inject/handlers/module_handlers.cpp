// The calls that compile, load and unload code.

#include "device/inject/handlers/handlers.hpp"

namespace streamjam::inject {
namespace {

void add_kernel_lookups(Handlers& handlers) {
  handlers.add({"cuLibraryGetKernel"}, Call::module_load, nullptr,
               [](Caller& caller, const CUkernel* kernel, Unread, const char* name) {
                 caller.process.kernels.add_handle(*kernel, name);
               });
  handlers.add(
      {"cuModuleGetFunction"}, Call::module_load,
      [](Caller& caller, Unread, Unread, const char* name) { caller.begin_load(name); },
      [](Caller& caller, const CUfunction* function, Unread, const char* name) {
        caller.process.kernels.add_handle(*function, name);
        caller.end_load(*function);
      });
  handlers.add({"cuKernelGetFunction"}, Call::module_load, nullptr,
               [](Caller& caller, const CUfunction* function, CUkernel kernel) {
                 Kernels& kernels = caller.process.kernels;
                 kernels.add_handle(*function, kernels.name_of(kernel));
                 kernels.note_loaded(kernel);
                 caller.end_load(*function);
               });
}

/// Libraries make these calls before many of their launches. Only the first for a kernel can load it.
void add_kernel_questions(Handlers& handlers) {
  const auto about = [](std::uint8_t argument) {
    return Handler{.call = Call::module_load, .asks_about = argument};
  };
  handlers.add_each({"cuFuncSetAttribute", "cuFuncSetCacheConfig", "cuKernelSetCacheConfig"}, about(0));
  handlers.add_each(
      {"cuOccupancyMaxActiveBlocksPerMultiprocessor", "cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags",
       "cuOccupancyAvailableDynamicSMemPerBlock", "cuOccupancyMaxActiveClusters",
       "cuOccupancyMaxPotentialClusterSize"},
      about(1));
  handlers.add_each({"cuFuncGetAttribute", "cuKernelGetAttribute", "cuKernelSetAttribute",
                     "cuOccupancyMaxPotentialBlockSize", "cuOccupancyMaxPotentialBlockSizeWithFlags"},
                    about(2));
}

}  // namespace

void add_module_handlers(Handlers& handlers) {
  add_kernel_lookups(handlers);
  add_kernel_questions(handlers);
  handlers.add({"cuModuleLoad", "cuModuleLoadData", "cuModuleLoadDataEx", "cuModuleLoadFatBinary",
                "cuModuleGetGlobal_v2", "cuLibraryLoadData", "cuLibraryLoadFromFile", "cuLibraryGetModule",
                "cuLibraryGetGlobal", "cuLibraryGetManaged", "cuLibraryGetUnifiedFunction", "cuLinkAddData",
                "cuLinkAddData_v2", "cuLinkAddFile", "cuLinkAddFile_v2", "cuLinkComplete"},
               Call::module_load);
  handlers.add({"cuFuncLoad"}, Call::module_load, nullptr,
               [](Caller& caller, CUfunction function) { caller.end_load(function); });
  handlers.add({"cuModuleUnload", "cuLibraryUnload"}, Call::free, nullptr,
               [](Caller& caller) { caller.process.kernels.doubt_handles(); });
}

}  // namespace streamjam::inject
