#pragma once

#include "device/inject/core/threads.hpp"
#include "device/inject/python/python.hpp"

// The GIL as a lock. The interpreter takes and drops it under a mutex, and so each change can be seen as that
// mutex is released.
namespace streamjam::inject {

/// All zeros until the first GIL has been seen. Its size is set last.
inline constinit python::GilParts known_gil;

/// Such an object is the interpreter's own business, and makes no step and no dependency.
[[gnu::always_inline]] inline bool is_part_of_gil(std::uint64_t object) {
  const std::uintptr_t size = load(known_gil.size);
  return object - known_gil.start < size;
}

/// Returns whether the mutex, which `caller` has just taken, is the first GIL's.
bool look_for_gil(const pthread_mutex_t* mutex, const void* caller);
/// Call these before a mutex that is_part_of_gil is taken, and after it has been released. `was_locked` is
/// what the GIL said while the mutex was held.
void before_changing_gil(const void* mutex);
void after_changing_gil(const void* mutex, bool was_locked);

}  // namespace streamjam::inject
