// Notes who begins to end the process, before its exit handlers and static destructors run.

#include <pthread.h>
#include <unistd.h>

#include <cstdlib>

#include "device/inject/core/attach.hpp"
#include "device/inject/core/next.hpp"
#include "device/inject/core/sites.hpp"
#include "device/inject/core/threads.hpp"
#include "device/inject/history/steps.hpp"
#include "device/inject/process/signals.hpp"

namespace streamjam::inject {
namespace {

using Main = int (*)(int, char**, char**);
constinit Main programs_main = nullptr;

/// An attach lets the program run, and calls into the driver. Exit handlers would take the driver down under
/// those calls.
void wait_for_debugger() {
  const GpuTrace* gpu = attached_gpu_trace.load();
  while (gpu != nullptr && stamp_now() < load(gpu->debugged_until)) pause_briefly();
}

/// `function` is nullptr when main() has returned.
void note_end(IncidentKind kind, const char* function, int status) {
  if (thread_record() == nullptr || !is_own_process()) return;
  const KeepsErrno keeps_errno;
  stand_by_if_dying();
  const bool was_inside = std::exchange(this_thread.is_inside, true);
  if (kind == IncidentKind::exit) wait_for_debugger();
  trace().exit_status = status;
  note_incident({kind, function != nullptr ? unwind_site(function) : no_id});
  this_thread.is_inside = was_inside;
}

int run_main(int count, char** arguments, char** variables) {
  const int status = programs_main(count, arguments, variables);
  note_end(IncidentKind::exit, nullptr, status);
  return status;
}

}  // namespace
}  // namespace streamjam::inject

using namespace streamjam::inject;

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name,bugprone-reserved-identifier,readability-identifier-naming):
// these are glibc's names.
STREAMJAM_HOOK int __libc_start_main(Main main, int count, char** arguments, void* first, void* last,
                                     void* loaders_last, void* stack_end) {
  programs_main = main;
  return STREAMJAM_NEXT(__libc_start_main)(run_main, count, arguments, first, last, loaders_last, stack_end);
}

STREAMJAM_HOOK void exit(int status) noexcept {
  note_end(IncidentKind::exit, "exit", status);
  STREAMJAM_NEXT(exit)(status);
  __builtin_unreachable();
}

STREAMJAM_HOOK void pthread_exit(void* result) {
  if (gettid() == getpid()) note_end(IncidentKind::main_thread_exit, "pthread_exit", 0);
  STREAMJAM_NEXT(pthread_exit)(result);
  __builtin_unreachable();
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name,bugprone-reserved-identifier,readability-identifier-naming)
