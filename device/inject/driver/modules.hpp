#pragma once

#include <link.h>

#include <string>
#include <vector>

// The program's loaded files. Except for module_at, these take the loader's lock and change what dlerror
// says.
namespace streamjam::inject {

/// Null if the address is in no file.
const link_map* module_at(const void* address);

struct LoadedModule {
  std::string path;
  /// Valid only while the module stays loaded.
  const ElfW(Phdr) * headers = nullptr;
  std::size_t header_count = 0;
};
std::vector<LoadedModule> loaded_modules();

/// A handle of the driver, if the address lies in it, or else nullptr. A driver is any module that defines
/// cuInit. It is never unloaded afterwards.
void* driver_at(const void* address);

/// Looks in the module and in those that it links, which need not be in the global scope. It finds no thunk.
void* find_from(const link_map* module, const char* name);

/// The definition of `name` that code at `caller` would be bound to if this library did not export the name.
void* find_hidden_definition(const char* name, const void* caller);

/// A sanitizer calls dlsym before its own string functions work, so this uses none.
inline bool is_driver_name(const char* name) {
  return name[0] == 'c' && name[1] == 'u' && name[2] >= 'A' && name[2] <= 'Z';
}

}  // namespace streamjam::inject
