#include "device/inject/driver/start.hpp"

#include <dlfcn.h>

#include <cstdlib>
#include <mutex>

#include "common/watch/preload.hpp"
#include "device/inject/core/attach.hpp"
#include "device/inject/core/next.hpp"
#include "device/inject/core/threads.hpp"
#include "device/inject/driver/imports.hpp"
#include "device/inject/driver/modules.hpp"
#include "device/inject/driver/remapping.hpp"
#include "device/inject/driver/subscription.hpp"
#include "device/inject/gpu/process.hpp"
#include "device/inject/timing/timing.hpp"

namespace streamjam::inject {
namespace {

constinit std::atomic<bool> has_started;

const char* chosen_cupti() {
  // NOLINTNEXTLINE(concurrency-mt-unsafe): the driver reads its own variables now too.
  return std::getenv(cupti_variable);
}

bool may_start() {
  return !has_started && attach() && !trace().has_inherited_cuda;
}

/// A library that stands in front of the driver may define only some of its functions.
void* find_driver(const void* address) {
  void* library = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
  return library != nullptr ? library : driver_at(address);
}

void start(void* library) {
  const RealDriver driver(library);
  // A second thread waits here, so that none of its calls is missed.
  static constinit std::mutex mutex;
  std::unique_lock lock(mutex);
  if (has_started) return;
  const bool uses_hooks = hooks_are_used && chosen_cupti() == nullptr;
  real_driver = driver;
  try {
    follow_process();
    hooks_follow_calls = uses_hooks && followed_process() != nullptr;
    has_started = true;
    // What follows takes the loader's lock, whose holder may be waiting for this mutex.
    lock.unlock();
    if (hooks_follow_calls) {
      start_remapping(library);
      rebind_imports(library);
      start_timing();
    }
    if (uses_hooks || followed_process() == nullptr) return;
    store(trace().uses_cupti, true);
    subscribe(chosen_cupti());
  } catch (const std::exception& error) {
    has_started = true;
    report_problem(error.what());
  }
}

}  // namespace

// Once the driver has loaded a tool through its variable, it can make no dump, and cuda-gdb fails to attach
// and kills the process. The entry is replaced in one store, since other threads may be reading the
// environment.
void note_use_of_hooks() {
  if (hooks_are_used.exchange(true) || chosen_cupti() != nullptr || has_started) return;
  static constinit std::array<char, 32> harmless{"STREAMJAM_HOOKS=1"};
  for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry) {
    const std::string_view assignment = *entry;
    if (assignment.substr(0, assignment.find('=')) == injection_variable && is_watch_library(assignment))
      std::atomic_ref(*entry).store(harmless.data());
  }
}

void start_if_initialized(const void* address) {
  if (!may_start()) return;
  void* library = find_driver(address);
  CUcontext context = nullptr;
  if (RealDriver(library).get_context(&context) != CUDA_ERROR_NOT_INITIALIZED) start(library);
  dlerror();  // NOLINT(concurrency-mt-unsafe): glibc keeps the error for each thread.
}

}  // namespace streamjam::inject

// The driver calls this from cuInit. It is the only way in if the program's calls do not pass the hooks.
// NOLINTNEXTLINE(readability-identifier-naming): the driver looks for this name.
STREAMJAM_HOOK int InitializeInjection() {
  using namespace streamjam::inject;
  const KeepsErrno keeps_errno;
  const bool was_inside = std::exchange(this_thread.is_inside, true);
  if ((!hooks_are_used || chosen_cupti() != nullptr) && may_start())
    start(find_driver(__builtin_return_address(0)));
  this_thread.is_inside = was_inside;
  return 1;
}
