// What the library does as it is loaded.

#include <dlfcn.h>

#include "device/inject/core/attach.hpp"
#include "device/inject/core/next.hpp"
#include "device/inject/core/threads.hpp"
#include "device/inject/history/dependencies.hpp"
#include "device/inject/history/steering.hpp"
#include "device/inject/process/signals.hpp"
#include "device/inject/python/python.hpp"

namespace streamjam::inject {
namespace {

/// Otherwise the driver has loaded it, too late for its hooks to take effect.
bool is_preloaded() {
  const void* program = dlopen(nullptr, RTLD_LAZY);
  return real_dlsym()(const_cast<void*>(program), "InitializeInjection") != nullptr;
}

[[gnu::constructor]] void load_library() {
  const KeepsErrno keeps_errno;
  python::look_for_interpreter();
  if (attach() && is_preloaded()) {
    store(trace().follows_waits, true);
    take_default_signals();
    forget_history_at_fork();
    join_steering();
  }
  // A lookup that failed must not show in the program's own first call of dlerror.
  dlerror();  // NOLINT(concurrency-mt-unsafe): glibc keeps the error for each thread.
}

}  // namespace
}  // namespace streamjam::inject
