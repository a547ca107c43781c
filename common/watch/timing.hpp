#pragma once

#include "common/driver/terms.hpp"
#include "common/watch/table.hpp"

// When a process's GPU work ran, by CUPTI. The injected library appends these records to a file that is named
// after the process's id, and `bench` reads it once the process has ended.
namespace streamjam::watched {

/// The variable that names the folder for these files. Without it nothing is timed.
inline constexpr const char* timing_variable = "STREAMJAM_TIMING";
/// If this is set too, records are written in small batches, since the process is going to be killed.
inline constexpr const char* early_timing_variable = "STREAMJAM_TIMING_EARLY";

struct TimingRecord {
  enum class Kind : std::uint8_t {
    /// A call that queues work. `begin` is the `entered` of its Entry, and `owner` is its thread.
    call,
    /// These three ran from `begin` to `end`, on the device `owner`.
    kernel,
    copy,
    memset,
    /// The text is the kernel name that has the number `name`.
    name,
    /// The text says why work was not timed.
    problem,
    /// CUPTI had no room for `correlation` records.
    dropped,
  };

  Stamp begin = 0;
  Stamp end = 0;
  /// A call and its work have the same.
  std::uint32_t correlation = 0;
  Id owner = no_id;
  /// The hardware queue through which the work reached the GPU.
  std::uint32_t queue = 0;
  Id name = no_id;
  Shape shape;
  /// This many bytes of text follow the record.
  std::uint32_t text_bytes = 0;
  std::uint16_t registers = 0;
  Kind kind = Kind::call;
};

}  // namespace streamjam::watched
