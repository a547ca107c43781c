#pragma once

#include <pthread.h>

#include <atomic>

#include "common/python/frames.hpp"

namespace streamjam::inject::python {

using namespace cpython;

/// The functions of CPython that we call. An Address stands for each kind of pointer.
struct Api {
  Address (*state_of_this_thread)() = nullptr;
  Address (*state_that_has_gil)() = nullptr;
  Address (*main_interpreter)() = nullptr;

  void (*take_gil)(Address state) = nullptr;

  // These need the GIL.
  Address (*drop_gil)() = nullptr;
  Address (*pending_exception)() = nullptr;
  void (*clear_exception)() = nullptr;
  Address (*new_string)(const char* text) = nullptr;
  void (*release)(Address object) = nullptr;
  Address (*find_in_type)(Address type, Address name) = nullptr;
  Address (*plain_attribute)(Address object, Address name, Address dictionary, int may_be_missing) = nullptr;
};

struct Interpreter : Runtime {
  Api api;
};

/// Null until a supported interpreter is found. It never changes after that.
inline constinit std::atomic<const Interpreter*> supported_interpreter = nullptr;

/// Reads a pointer from this thread's PyThreadState. It gives 0 if the thread has none, or may have lost it.
inline Address read_from_own_state(const Interpreter& python, Offset field, Memory memory) {
  const Address state = python.api.state_of_this_thread();
  if (state == 0) return 0;
  const auto is_freed = [&] {
    std::atomic_thread_fence(std::memory_order_acquire);
    const Address finalizer = trusted_memory.read(python.runtime + python.layout.runtime_finalizer);
    return finalizer != 0 && finalizer != state;
  };
  if (is_freed() || memory.read<pthread_t>(state + python.layout.thread_id) != pthread_self()) return 0;
  const Address value = memory.read(state + field);
  // The thread that finalizes marks the runtime, and then frees the other threads' states while they run. So
  // the value is good if there is still no mark. It does not free their frames.
  return is_freed() ? 0 : value;
}

}  // namespace streamjam::inject::python
