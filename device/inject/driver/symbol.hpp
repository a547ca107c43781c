#pragma once

#include <dlfcn.h>

#include <stdexcept>
#include <string>

namespace streamjam::inject {

/// Throws std::runtime_error if the library has no such function.
template <typename Function>
void find_symbol(Function*& function, void* library, const char* name) {
  function = reinterpret_cast<Function*>(dlsym(library, name));
  if (function == nullptr) throw std::runtime_error(std::string("its CUDA libraries have no ") + name);
}

}  // namespace streamjam::inject
