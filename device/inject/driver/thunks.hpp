#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <string_view>

#include "device/inject/gpu/function.hpp"

// A thunk is what the program calls in place of a function of the driver. It puts its own number in the last
// register for floating-point arguments, which no such function uses, and jumps to streamjam_hook. So one
// hook serves every function, whatever its parameters. Nothing here locks, since a forked child uses it too.
namespace streamjam::inject {

struct Rewrite;

/// What a thunk leads to.
struct Target {
  /// For a thunk that the library exports, this is null until the first call.
  std::atomic<void*> real;
  /// Null until the first call that is followed.
  std::atomic<const DriverFunction*> function;
  /// Null until the first call under a mapping.
  mutable std::atomic<const Rewrite*> rewrite;
  /// The name by which the driver exports it, and the same without its suffixes.
  std::array<char, 80> symbol;
  std::array<char, 80> name;

  /// Writes `real` last.
  void lead_to(void* address, std::string_view exported_as);
};

Target& target_of(std::size_t thunk);
/// `thunk` is a thunk's address.
Target& target_at(const void* thunk);
/// Has its thunk jump to streamjam_tiny_hook from now on, with the target as a fourth argument. Only x86-64
/// does.
void use_tiny_hook(const Target& target);
/// The name of a thunk that the library exports.
const char* exported_name(std::size_t thunk);

/// A thunk that leads to `real`. Returns `real` itself if that is a thunk, or if there is none left.
void* thunk_for(void* real, std::string_view symbol);
/// The same, but nullptr unless it has been made already.
void* known_thunk_for(void* real, std::string_view name);
bool is_thunk(const void* address);

}  // namespace streamjam::inject
