#pragma once

#include <cupti.h>

#include <stdexcept>
#include <string>

#include "device/cupti/cupti_library.hpp"
#include "device/inject/core/next.hpp"

namespace streamjam::inject {

/// CUPTI, loaded into the program for good. Each member throws std::runtime_error, with words for the user.
class Cupti {
 public:
  /// `chosen` is the library's path, or null.
  explicit Cupti(const char* chosen)
      // NOLINTNEXTLINE(clang-analyzer-optin.taint.GenericTaint): the user names it, as with LD_PRELOAD.
      : library_(chosen != nullptr ? dlopen(chosen, RTLD_LAZY) : open_cupti()) {
    if (library_ != nullptr) return;
    throw std::runtime_error(chosen != nullptr ? std::string("CUPTI is missing: cannot load ") + chosen
                                               : std::string("CUPTI is missing: put ") + cupti_file +
                                                     " on LD_LIBRARY_PATH, or give it to watch with --cupti");
  }

  template <typename Function>
  Function* find(const char* name) const {
    if (void* function = real_dlsym()(library_, name)) return reinterpret_cast<Function*>(function);
    throw std::runtime_error(std::string("its CUDA libraries have no ") + name);
  }

  void check(CUptiResult result) const {
    if (result == CUPTI_SUCCESS) return;
    if (result == CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED || result == CUPTI_ERROR_MAX_LIMIT_REACHED)
      throw std::runtime_error("another tool holds CUPTI");
    const char* reason = "an unknown error";
    find<decltype(cuptiGetResultString)>("cuptiGetResultString")(result, &reason);
    throw std::runtime_error(std::string("CUPTI did not start: ") + reason);
  }

 private:
  void* library_;
};

}  // namespace streamjam::inject

#define STREAMJAM_IN_CUPTI(cupti, function) (cupti).find<decltype(function)>(#function)
