// Gives each thread its record as it is made.

#include <dlfcn.h>
#include <link.h>
#include <pthread.h>

#include <cstring>

#include "device/inject/core/next.hpp"
#include "device/inject/core/sites.hpp"
#include "device/inject/core/threads.hpp"
#include "device/inject/history/dependencies.hpp"
#include "device/inject/history/steps.hpp"
#include "device/inject/python/python.hpp"

namespace streamjam::inject {
namespace {

struct ThreadStart {
  void* (*function)(void*);
  void* argument;
  /// What holds the thread back before it begins, or nullptr.
  Steering::Hold* hold;
};

/// By the thread's place in the trace.
constinit std::array<ThreadStart, most_threads> thread_starts{};

void* begin_thread(void* given) {
  const auto* start = static_cast<const ThreadStart*>(given);
  const auto index = static_cast<Id>(start - thread_starts.data());
  // A signal's handler that ran before this point has given the thread a record already.
  if (this_thread.record != nullptr) free_thread_record(this_thread.index);
  this_thread.is_inside = trace().threads.records[index].is_helper;
  adopt_thread_record(index);
  if (start->hold != nullptr) serve(*start->hold);
  return start->function(start->argument);
}

/// The runtime reaches some of the driver through private tables, so not every thread of the driver's is made
/// in a call that is hooked.
bool is_drivers_code(void* (*function)(void*)) {
  dl_find_object module{};
  if (_dl_find_object(reinterpret_cast<void*>(function), &module) != 0) return false;
  const std::string_view path = module.dlfo_link_map->l_name;
  const std::string_view name = path.substr(path.rfind('/') + 1);
  return name.starts_with("libcuda.so") || name.starts_with("libcudadebugger") ||
         name.starts_with("libcupti");
}

Id claim_for_new_thread(void* (*function)(void*), const void* caller) {
  if (attached_trace == nullptr) return no_id;
  const KeepsErrno keeps_errno;
  const bool was_inside = std::exchange(this_thread.is_inside, true);
  const Id index = claim_thread_record(was_inside || is_drivers_code(function));
  if (index != no_id && !was_inside) {
    ThreadRecord& record = trace().threads.records[index];
    record.made_at = site_here_if_room("pthread_create");
    std::array<char, 128> room{};
    if (const auto name = python::name_of_new_thread(caller, room); !name.empty())
      record.python_name = add_text(name);
  }
  this_thread.is_inside = was_inside;
  return index;
}

}  // namespace
}  // namespace streamjam::inject

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): glibc's names are reserved.
STREAMJAM_HOOK int pthread_create(pthread_t* thread, const pthread_attr_t* attributes,
                                  void* (*function)(void*), void* argument) noexcept {
  using namespace streamjam::inject;
  const Id index = claim_for_new_thread(function, __builtin_return_address(0));
  if (index == no_id) return STREAMJAM_NEXT(pthread_create)(thread, attributes, function, argument);
  const bool is_programs = record_in_program() != nullptr && !trace().threads.records[index].is_helper;
  const Step step = is_programs ? begin_step("pthread_create") : Step();
  if (is_programs) note_other_thread(DependencyKind::made_thread, index);
  end_step(step, {.kind = EventKind::new_thread, .object = index});
  thread_starts[index] = {function, argument, step.hold_on_what_it_starts};
  const int result = STREAMJAM_NEXT(pthread_create)(thread, attributes, begin_thread, &thread_starts[index]);
  if (result != 0) free_thread_record(index);
  return result;
}

// The kernel forgets a thread's name with the process, and a report may come after that.
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): glibc's names are reserved.
STREAMJAM_HOOK int pthread_setname_np(pthread_t thread, const char* name) noexcept {
  using namespace streamjam::inject;
  const int result = STREAMJAM_NEXT(pthread_setname_np)(thread, name);
  // A thread that has not begun to run reads its name when it does.
  if (const Id index = result == 0 ? index_of_thread(thread) : no_id; index != no_id) {
    auto& kept = trace().threads.records[index].name;
    std::strncpy(kept.data(), name, kept.size() - 1);
  }
  return result;
}
