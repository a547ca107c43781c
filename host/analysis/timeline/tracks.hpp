#pragma once

#include "host/analysis/timeline/timeline.hpp"

namespace streamjam {

/// Builds a timeline of a plan: a track for each actor, and then one for each stream that runs kernels,
/// copies or callbacks.
class Tracks {
 public:
  explicit Tracks(const Plan& plan);

  /// These return the span's index.
  Index add_step(const Op& op, double begin, double end, bool is_open);
  /// The op is a launch, a copy or a callback.
  Index add_work(const Op& op, double begin, double end, bool is_open);
  /// Marks the first work in a lane that had not started, which has `kernels_behind` it. `call` queued it.
  void add_queued(const Op& op, Index call, std::uint64_t kernels_behind, double now);
  [[nodiscard]] Timeline::Track& of_stream(Index stream) { return timeline.tracks[stream_tracks_[stream]]; }

  Timeline timeline;

 private:
  std::vector<Index> stream_tracks_;
};

}  // namespace streamjam
