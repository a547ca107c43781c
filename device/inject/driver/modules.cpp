#include "device/inject/driver/modules.hpp"

#include <dlfcn.h>

#include "device/inject/core/next.hpp"
#include "device/inject/driver/thunks.hpp"

namespace streamjam::inject {
namespace {

/// The latest driver to be found.
constinit std::atomic<void*> known_driver;

void* find_from_file(const char* path, const char* name) {
  void* library = dlopen(path, RTLD_LAZY | RTLD_NOLOAD);
  if (library == nullptr) return nullptr;
  void* found = real_dlsym()(library, name);
  dlclose(library);
  return is_thunk(found) ? nullptr : found;
}

}  // namespace

const link_map* module_at(const void* address) {
  dl_find_object module{};
  return _dl_find_object(const_cast<void*>(address), &module) == 0 ? module.dlfo_link_map : nullptr;
}

std::vector<LoadedModule> loaded_modules() {
  std::vector<LoadedModule> modules;
  // Opening a module during this walk would take the loader's two locks in the wrong order.
  const auto add = [](dl_phdr_info* module, std::size_t /*size*/, void* all) {
    static_cast<decltype(modules)*>(all)->push_back(
        {module->dlpi_name, module->dlpi_phdr, module->dlpi_phnum});
    return 0;
  };
  dl_iterate_phdr(add, &modules);
  return modules;
}

void* driver_at(const void* address) {
  const link_map* module = module_at(address);
  // In glibc, a module's handle is its link_map.
  if (module == nullptr || module == known_driver) return const_cast<link_map*>(module);
  if (is_thunk(address) || module_at(find_from(module, "cuInit")) != module) return nullptr;
  return known_driver = dlopen(module->l_name, RTLD_LAZY | RTLD_NOLOAD);
}

void* find_from(const link_map* module, const char* name) {
  return module != nullptr ? find_from_file(module->l_name, name) : nullptr;
}

void* find_hidden_definition(const char* name, const void* caller) {
  if (void* found = find_next(name)) return found;
  if (void* found = find_from(module_at(caller), name)) return found;
  // After a tail call, `caller` lies in some other module than the one that links the driver.
  for (const LoadedModule& module : loaded_modules()) {
    if (void* found = find_from_file(module.path.c_str(), name)) return found;
  }
  return nullptr;
}

}  // namespace streamjam::inject
