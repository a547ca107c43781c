#pragma once

#include <array>
#include <atomic>

#include "device/inject/python/interpreter.hpp"

// A code object can be freed, and another made at its address. From 3.12 on, each has a number that tells
// them apart. Older ones have nothing of the kind, and hashing their names and lines at every launch would be
// too slow, so we count how many have been freed at each address.
namespace streamjam::inject::python {

/// Addresses share the counters. That can only make one code object look like two.
inline std::atomic<std::uint32_t>& times_freed(Address code) {
  static constinit std::array<std::atomic<std::uint32_t>, 65536> counters{};
  return counters[code / 128 % counters.size()];
}

/// Puts the counting in front of the type's own destructor. This is all that we ever write to an interpreter.
void count_freed_code(Address code_type);

/// Differs between the code objects that have lain at this address.
inline std::uint32_t generation_of(Address code, const Layout& layout, Memory memory) {
  return layout.code_version != 0 ? memory.read<std::uint32_t>(code + layout.code_version)
                                  : times_freed(code).load(std::memory_order_relaxed);
}

}  // namespace streamjam::inject::python
