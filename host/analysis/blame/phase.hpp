#pragma once

#include "host/analysis/blame/execution.hpp"

// Which part of a run is measured. It leaves out the program's start-up and its exit, which no mapping
// changes.
namespace streamjam::blame {

/// How many launches belong to start-up. That is at most a quarter of them, and ends with the last load,
/// allocation or long pause that found the GPU idle. Runs of one program are compared with the same number.
Index launches_in_start_up(const Execution& execution);

struct Phase {
  /// From the first launch after start-up, until the program has learnt that the last work is finished.
  Stamp begin = 0;
  Stamp end = 0;
  /// A graph counts once.
  Index launches = 0;
  /// A launch that the program never waited for, or no_index. The phase then ends too early.
  Index unawaited_step = no_index;

  [[nodiscard]] double seconds() const { return static_cast<double>(end - begin) / 1e9; }
};

/// It needs no times from the GPU.
Phase measured_phase(const Execution& execution, Index start_up);

}  // namespace streamjam::blame
