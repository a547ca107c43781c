#pragma once

#include <map>
#include <string_view>

#include "device/inject/gpu/caller.hpp"

namespace streamjam::inject {

/// How to follow the function that the driver exports by this name. Any name will do.
DriverFunction describe_function(std::string_view symbol);

/// Calls a lambda with a function's leading arguments. The lambda's own parameters give their types, each of
/// which must fit in a word. It takes by reference those that it changes.
template <typename Member>
struct Decoder;

template <typename Lambda, typename... Parameters>
struct Decoder<void (Lambda::*)(Caller&, Parameters...) const> {
  static void step(Caller& caller, Arguments arguments) {
    if (arguments.is_struct) {
      call<true>(caller, arguments.start, std::index_sequence_for<Parameters...>());
    } else {
      call<false>(caller, arguments.start, std::index_sequence_for<Parameters...>());
    }
  }

 private:
  template <typename Parameter>
  using Value = std::remove_reference_t<Parameter>;

  static constexpr std::size_t offset_in_struct(std::size_t index) {
    // NOLINTNEXTLINE(bugprone-sizeof-expression): handles are pointers.
    constexpr std::array<std::size_t, sizeof...(Parameters)> sizes{sizeof(Value<Parameters>)...};
    constexpr std::array<std::size_t, sizeof...(Parameters)> alignments{alignof(Value<Parameters>)...};
    const std::size_t end = index == 0 ? 0 : offset_in_struct(index - 1) + sizes[index - 1];
    return (end + alignments[index] - 1) / alignments[index] * alignments[index];
  }

  template <bool IsStruct, std::size_t Number>
  static constexpr std::size_t offset = IsStruct ? offset_in_struct(Number) : Number * sizeof(std::uint64_t);

  template <bool IsStruct, std::size_t... Numbers>
  static void call(Caller& caller, [[maybe_unused]] std::byte* start,
                   std::index_sequence<Numbers...> /*numbers*/) {
    Lambda()(caller, *reinterpret_cast<Value<Parameters>*>(start + offset<IsStruct, Numbers>)...);
  }
};

/// Stands for a pointer, a handle or a size that a handler does not read.
using Unread = std::uint64_t;

/// By a function's exported name, without the suffix of its per-thread build.
class Handlers : public std::map<std::string_view, Handler> {
 public:
  /// A step is nullptr, or a lambda with no captures that takes a Caller and the leading arguments.
  template <typename Before = std::nullptr_t, typename After = std::nullptr_t>
  void add(std::initializer_list<std::string_view> names, Call call, Before /*before*/ = {},
           After /*after*/ = {}) {
    add_each(names, {.call = call, .before = step<Before>(), .after = step<After>()});
  }
  void add_each(std::initializer_list<std::string_view> names, const Handler& handler);

 private:
  template <typename Lambda>
  static Handler::Step step() {
    if constexpr (std::is_null_pointer_v<Lambda>) {
      return nullptr;
    } else {
      return Decoder<decltype(&Lambda::operator())>::step;
    }
  }
};

// The table's parts, a file each.
void add_work_handlers(Handlers& handlers);
void add_copy_handlers(Handlers& handlers);
void add_resource_handlers(Handlers& handlers);
void add_module_handlers(Handlers& handlers);
void add_graph_handlers(Handlers& handlers);

}  // namespace streamjam::inject
