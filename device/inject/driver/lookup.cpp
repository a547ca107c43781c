#include "device/inject/driver/lookup.hpp"

#include <dlfcn.h>
#include <link.h>

#include "device/inject/core/next.hpp"
#include "device/inject/core/threads.hpp"
#include "device/inject/driver/thunks.hpp"
#include "device/inject/python/python.hpp"

namespace streamjam::inject {
namespace {

/// The latest driver to be found.
constinit std::atomic<void*> known_driver;

const link_map* module_at(const void* address) {
  dl_find_object module{};
  return _dl_find_object(const_cast<void*>(address), &module) == 0 ? module.dlfo_link_map : nullptr;
}

void* open_again(const link_map* module) {
  return module != nullptr ? dlopen(module->l_name, RTLD_LAZY | RTLD_NOLOAD) : nullptr;
}

/// Looks in the module and in those that it links, which need not be in the global scope.
void* find_from(const link_map* module, const char* name) {
  void* library = open_again(module);
  if (library == nullptr) return nullptr;
  void* found = real_dlsym()(library, name);
  dlclose(library);
  return is_thunk(found) ? nullptr : found;
}

bool is_loaded_before_this_library(const void* address) {
  const link_map* module = module_at(address);
  for (const link_map* earlier = module_at(&known_driver)->l_prev; earlier != nullptr; earlier = earlier->l_prev) {
    if (earlier == module) return true;
  }
  return false;
}

/// It fits in two registers, so that dlsym needs no frame of its own.
struct Answer {
  void* address = nullptr;
  /// Otherwise the C library answers.
  bool is_given = false;
};

/// dlerror tells of the latest lookup, so the last that these make has the outcome of the program's own.
Answer found_at(void* address) {
  dlerror();  // NOLINT(concurrency-mt-unsafe): glibc keeps the error for each thread.
  return {address, true};
}
Answer not_found(const char* name) {
  return {find_next(name), true};
}

Answer look_up_driver_name(void* library, const char* name, const void* caller) {
  void* found = real_dlsym()(library == RTLD_NEXT ? RTLD_DEFAULT : library, name);
  if (library == RTLD_NEXT) {
    // Such a caller wraps the function itself. It may be led on to our export, unless nothing lies behind that.
    const bool is_dead_end = found != nullptr && is_loaded_before_this_library(caller) && find_next(name) == nullptr;
    return is_dead_end ? not_found(name) : Answer();
  }
  const bool is_ours = is_thunk(found);
  if (is_ours) found = find_next(name);
  if (found == nullptr && library == RTLD_DEFAULT) found = find_from(module_at(caller), name);
  if (found != nullptr && driver_at(found) != nullptr) return found_at(thunk_for(found, name));
  if (!is_ours) return {};
  return found != nullptr ? found_at(found) : not_found(name);
}

[[gnu::noinline]] Answer look_up(void* library, const char* name, const void* caller) {
  const KeepsErrno keeps_errno;
  const bool was_inside = std::exchange(this_thread.is_inside, true);
  Answer answer;
  if (name[0] == 'P') {
    python::look_for_interpreter();
  } else {
    answer = look_up_driver_name(library, name, caller);
  }
  this_thread.is_inside = was_inside;
  return answer;
}

/// A sanitizer calls dlsym before its own string functions work.
bool is_of_interest(const char* name) {
  return (name[0] == 'c' && name[1] == 'u' && name[2] >= 'A' && name[2] <= 'Z') || (name[0] == 'P' && name[1] == 'y');
}

}  // namespace

void* driver_at(const void* address) {
  const link_map* module = module_at(address);
  // In glibc, a module's handle is its link_map.
  if (module == nullptr || module == known_driver) return const_cast<link_map*>(module);
  if (is_thunk(address) || module_at(find_from(module, "cuInit")) != module) return nullptr;
  return known_driver = open_again(module);
}

void* find_hidden_definition(const char* name, const void* caller) {
  if (void* found = find_next(name)) return found;
  if (void* found = find_from(module_at(caller), name)) return found;
  // After a tail call, `caller` lies in some other module than the one that links the driver.
  for (const link_map* module = module_at(&known_driver)->l_next; module != nullptr; module = module->l_next) {
    if (void* found = find_from(module, name)) return found;
  }
  return nullptr;
}

// cuGetProcAddress gives the address of one of the exported forms of the function. That form's name says what
// its parameters are. If there is no such form, the thunk gets a name that no handler has.
void* thunk_for_entry_point(void* real, const char* name) {
  if (void* known = known_thunk_for(real, name)) return known;
  void* driver = driver_at(real);
  for (const char* version : {"", "_v2", "_v3", "_v4", "_v5"}) {
    for (const char* stream : {"", "_ptsz", "_ptds"}) {
      const std::string symbol = std::string(name) + version + stream;
      if (driver != nullptr && real_dlsym()(driver, symbol.c_str()) == real) return thunk_for(real, symbol);
    }
  }
  return thunk_for(real, std::string(name) + "_v0");
}

}  // namespace streamjam::inject

// The C library takes the scope of RTLD_NEXT and RTLD_DEFAULT from its return address, so the last call here
// must be a tail call.
STREAMJAM_HOOK void* dlsym(void* handle, const char* name) noexcept {
  using namespace streamjam::inject;
  if (is_of_interest(name)) {
    const Answer answer = look_up(handle, name, __builtin_return_address(0));
    if (answer.is_given) return answer.address;
  }
  return real_dlsym()(handle, name);
}
