#include "device/inject/core/next.hpp"

#include <dlfcn.h>

#include <string_view>

namespace streamjam::inject {

SymbolLookup real_dlsym() {
  static constinit std::atomic<void*> found = nullptr;
  if (found == nullptr) found = dlvsym(RTLD_NEXT, "dlsym", "GLIBC_2.34");
  return reinterpret_cast<SymbolLookup>(found.load());
}

void* find_next(const char* name) {
  void* next = real_dlsym()(RTLD_NEXT, name);
#ifdef __x86_64__
  // Before glibc 2.36, that is the oldest version of a function, and these have two that differ. A lookup by
  // version alone would pass over a sanitizer's definition.
  const std::string_view function = name;
  const bool is_condition = function.starts_with("pthread_cond_") && function != "pthread_cond_clockwait";
  if ((is_condition || function.starts_with("posix_spawn")) && next == dlvsym(RTLD_NEXT, name, "GLIBC_2.2.5"))
    return dlvsym(RTLD_NEXT, name, is_condition ? "GLIBC_2.3.2" : "GLIBC_2.15");
#endif
  return next;
}

}  // namespace streamjam::inject
