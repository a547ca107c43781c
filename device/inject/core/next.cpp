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
#ifdef __x86_64__
  // Before glibc 2.36, RTLD_NEXT gives the oldest version of a function. These have two that differ.
  const std::string_view function = name;
  if (function.starts_with("pthread_cond_") && function != "pthread_cond_clockwait")
    return dlvsym(RTLD_NEXT, name, "GLIBC_2.3.2");
  if (function.starts_with("posix_spawn")) return dlvsym(RTLD_NEXT, name, "GLIBC_2.15");
#endif
  return real_dlsym()(RTLD_NEXT, name);
}

}  // namespace streamjam::inject
