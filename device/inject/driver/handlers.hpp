#pragma once

#include <map>
#include <optional>
#include <string_view>

#include "device/inject/driver/caller.hpp"

namespace streamjam::inject {

/// How to follow the function of this name, unless it never blocks and changes nothing that matters.
std::optional<Handler> handler_for(std::string_view function);

/// A function of the driver, with the type in which CUPTI passes its parameters.
template <typename Parameters>
struct Function {
  std::string_view name;
};
#define STREAMJAM_FUNCTION(name) Function<name##_params>(#name)

/// By a function's name, without the suffix of its per-thread build.
class Handlers : public std::map<std::string_view, Handler> {
 public:
  /// A step is nullptr, or a lambda with no captures that takes a Caller and the function's parameters.
  template <typename Before, typename After, typename... Parameters>
  void add(Call call, Before /*before*/, After /*after*/, Function<Parameters>... functions) {
    (emplace(functions.name, Handler{call, step<Parameters, Before>(), step<Parameters, After>()}), ...);
  }

 private:
  template <typename Parameters, typename Lambda>
  static Handler::Step step() {
    if constexpr (std::is_null_pointer_v<Lambda>) {
      return nullptr;
    } else {
      return
          [](Caller& caller, const void* given) { Lambda()(caller, *static_cast<const Parameters*>(given)); };
    }
  }
};

// The table's parts, a file each.
void add_work_handlers(Handlers& handlers);
void add_copy_handlers(Handlers& handlers);
void add_resource_handlers(Handlers& handlers);

/// The stream that a function names. One with no such parameter uses stream 0.
template <typename Parameters>
CUstream stream_in(const Parameters& parameters) {
  if constexpr (requires { parameters.hStream; }) {
    return parameters.hStream;
  } else if constexpr (requires { parameters.stream; }) {
    return parameters.stream;
  } else {
    return nullptr;
  }
}

/// Device and host addresses are one space.
inline std::uintptr_t number_of(CUdeviceptr address) {
  return address;
}
inline std::uintptr_t number_of(const void* address) {
  return reinterpret_cast<std::uintptr_t>(address);
}

}  // namespace streamjam::inject
