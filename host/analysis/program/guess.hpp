#pragma once

#include "host/analysis/program/context_snapshot.hpp"

// CUDA says only whether a whole stream is busy, and not even that of a per-thread stream. So which of a
// context's kernels are running is a guess, unless a look at the GPU has shown them.
namespace streamjam::watched {

enum class Guess : std::uint8_t {
  /// Only what must be so: the last kernel of a stream that is busy for no other reason.
  cautious,
  /// A kernel that has ended before has ended again, unless that leaves a busy stream unexplained.
  habitual,
  /// Nothing has ended that is not known to have.
  oldest,
};

/// The context's snapshot, with the progress of each kernel and stream wait. It views the context's strings.
Snapshot guess_progress(const ContextSnapshot& context, Guess guess);

/// The guess that explains the most blocked calls with the fewest running kernels.
Snapshot likeliest_progress(const ContextSnapshot& context);

}  // namespace streamjam::watched
