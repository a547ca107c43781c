// A library that links the driver, for a program that does not. It is loaded with RTLD_LOCAL.

#include <dlfcn.h>

#include "tests/watch/driver_programs/support.hpp"

int cuNeighbour() {
  return 7;
}

extern "C" int call_driver() {
  start_cuda();
  return cuStreamSynchronize(nullptr);
}

/// What these two handles find depends on who asks.
extern "C" bool finds_by_default(const char* name) {
  return dlsym(RTLD_DEFAULT, name) != nullptr;
}
extern "C" bool finds_next(const char* name) {
  return dlsym(RTLD_NEXT, name) != nullptr;
}
