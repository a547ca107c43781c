#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

#include "common/driver/terms.hpp"

namespace streamjam::inject {

class Caller;

/// Where a call's arguments are. A change to one reaches the driver.
struct Arguments {
  std::byte* start = nullptr;
  /// They are the members of a struct, as CUPTI passes them. Otherwise each has a word of its own.
  bool is_struct = false;
};

/// How to follow one function of the driver. Either step may be null.
struct Handler {
  using Step = void (*)(Caller&, Arguments);

  Call call = Call::allocate;
  /// Describes the call, before it is written to the trace.
  Step before = nullptr;
  /// Runs only if the call succeeded.
  Step after = nullptr;
  /// For a function that only asks about a kernel, but may have to load it first: which argument is the
  /// kernel.
  std::optional<std::uint8_t> asks_about;
};

/// One build of one function of the driver.
struct DriverFunction {
  /// Without its version.
  std::string name;
  Handler handler;
  /// In this build, stream 0 is the per-thread stream.
  bool is_per_thread = false;
  /// It never blocks and changes nothing that matters, so its calls get no entry.
  bool only_informs = false;
};

}  // namespace streamjam::inject
