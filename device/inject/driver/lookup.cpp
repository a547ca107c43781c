#include "device/inject/driver/lookup.hpp"

#include <dlfcn.h>

#include "device/inject/core/next.hpp"
#include "device/inject/core/threads.hpp"
#include "device/inject/driver/modules.hpp"
#include "device/inject/driver/thunks.hpp"
#include "device/inject/python/python.hpp"

namespace streamjam::inject {
namespace {

bool is_loaded_before_this_library(const void* address) {
  const link_map* module = module_at(address);
  for (const link_map* earlier = module_at(&target_of(0))->l_prev; earlier != nullptr;
       earlier = earlier->l_prev) {
    if (earlier == module) return true;
  }
  return false;
}

bool is_in_cupti(const void* address) {
  const link_map* module = module_at(address);
  return module != nullptr && std::string_view(module->l_name).find("libcupti") != std::string_view::npos;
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
    // Such a caller wraps the function itself. It may be led on to our export, unless nothing lies behind
    // that.
    const bool is_dead_end =
        found != nullptr && is_loaded_before_this_library(caller) && find_next(name) == nullptr;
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
    if (attached_trace != nullptr && is_in_cupti(caller)) store(trace().uses_cupti, true);
    answer = look_up_driver_name(library, name, caller);
  }
  this_thread.is_inside = was_inside;
  return answer;
}

}  // namespace

// cuGetProcAddress gives the address of one of the exported forms of the function. That form's name says what
// its parameters are. If there is no such form, the thunk gets a name that no handler has.
void* thunk_for_entry_point(void* real, const char* name) {
  if (void* known = known_thunk_for(real, name)) return known;
  void* driver = driver_at(real);  // NOLINT(misc-const-correctness): dlsym takes it.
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
  if (is_driver_name(name) || (name[0] == 'P' && name[1] == 'y')) {
    const Answer answer = look_up(handle, name, __builtin_return_address(0));
    if (answer.is_given) return answer.address;
  }
  return real_dlsym()(handle, name);
}
