#include "device/inject/python/code_identity.hpp"

namespace streamjam::inject::python {
namespace {

using Destructor = void (*)(Address object);

constinit std::atomic<Destructor> own_destructor = nullptr;

void count_and_destroy(Address code) {
  times_freed(code).fetch_add(1, std::memory_order_relaxed);
  own_destructor.load()(code);
}

}  // namespace

void count_freed_code(Address code_type) {
  const std::atomic_ref destructor(*pointer_to<Destructor>(code_type + offset::type_destructor));
  own_destructor = destructor.load();
  destructor = count_and_destroy;
}

}  // namespace streamjam::inject::python
