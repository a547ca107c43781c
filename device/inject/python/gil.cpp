// Recognizing a wait for the GIL.

#include <unistd.h>

#include <cstddef>

#include "device/inject/python/interpreter.hpp"
#include "device/inject/python/python.hpp"

namespace streamjam::inject::python {
namespace {

/// From 3.12 on, a sub-interpreter may have a GIL of its own.
bool is_gil(Address candidate, const Interpreter& python) {
  const Layout& layout = python.layout;
  if (layout.runtime_gil != 0) return candidate == python.runtime + layout.runtime_gil;
  const Address main = python.api.main_interpreter();
  if (main != 0 && trusted_memory.read(main + layout.interpreter_gil) == candidate) return true;
  const Address own = read_from_own_state(python, layout.thread_interpreter, doubtful_memory);
  return own != 0 && doubtful_memory.read(own + layout.interpreter_gil) == candidate;
}

}  // namespace

std::optional<Gil> gil_behind(const pthread_cond_t* condition, const pthread_mutex_t* mutex,
                              const void* caller) {
  const Address candidate = address_of(condition) - offsetof(GilState, condition);
  if (address_of(mutex) != candidate + offsetof(GilState, mutex) || !is_interpreter_code(caller)) return {};
  const Interpreter* python = supported_interpreter.load(std::memory_order_acquire);
  if (python == nullptr || !is_gil(candidate, *python)) return {};
  const GilState& gil = *pointer_to<GilState>(candidate);
  if (gil.is_locked != 1 || gil.last_holder == 0) return Gil{0, gil.switches};
  // A thread that ends a sub-interpreter frees the state with which it took the GIL.
  return Gil{doubtful_memory.read<pthread_t>(gil.last_holder + python->layout.thread_id), gil.switches};
}

void without_gil(void (*action)(void*), void* context) {
  const Interpreter* python = supported_interpreter.load(std::memory_order_acquire);
  const Address state = python != nullptr ? python->api.state_of_this_thread() : 0;
  const bool has_gil = state != 0 && state == python->api.state_that_has_gil();
  if (has_gil) python->api.drop_gil();
  action(context);
  if (!has_gil) return;
  // The interpreter would end this thread by unwinding it, which the hooks above cannot allow.
  const Address finalizer = trusted_memory.read(python->runtime + python->layout.runtime_finalizer);
  if (finalizer != 0 && finalizer != state) {
    for (;;) pause();
  }
  python->api.take_gil(state);
}

std::optional<GilParts> gil_around(const pthread_mutex_t* mutex, const void* caller) {
  const Address candidate = address_of(mutex) - offsetof(GilState, mutex);
  const Interpreter* python = supported_interpreter.load(std::memory_order_acquire);
  if (python == nullptr || !is_interpreter_code(caller) || !is_gil(candidate, *python)) return {};
  // A second condition variable and mutex follow, with which one thread makes way for another.
  return GilParts{candidate, sizeof(GilState) + sizeof(pthread_cond_t) + sizeof(pthread_mutex_t), mutex,
                  &pointer_to<GilState>(candidate)->is_locked};
}

}  // namespace streamjam::inject::python
