#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "common/journal/journal.hpp"
#include "common/plan/cue.hpp"

namespace streamjam {

/// What threads and streams did, and when.
struct Timeline {
  struct Track {
    std::string name;
    bool is_stream = false;
    /// The SMs that a stream's kernels ran on.
    std::set<Index> sms;
  };

  /// Why work started later than its call and the work before it in its chain allowed.
  struct Late {
    /// When it could have started.
    double since = 0;
    /// The name of a cause, or empty if none fits.
    std::string cause;
    /// A phrase, such as "kernel k ran first in the same stream".
    std::string reason;
    bool is_inferred = false;
  };

  struct Span {
    enum class Kind : std::uint8_t {
      // On a thread's track.
      launch,
      other_submission,
      sync,
      other_step,
      // On a stream's track. `queued` is work that had not started by the verdict, and begins at its call.
      kernel,
      copy,
      callback,
      queued,
    };

    Kind kind = Kind::other_step;
    Index track = 0;
    std::string name;
    int line = 0;
    /// In microseconds on the host's clock, or in steps.
    double begin = 0;
    double end = 0;
    /// It had not ended by the verdict.
    bool is_open = false;
    /// For work in a stream, the span of the call that queued it.
    Index from = no_index;
    /// The work was not timed, and is only known to have run somewhere between `begin` and `end`.
    bool is_inferred = false;
    std::optional<Late> late;
    /// Empty for a scenario, all of whose lines are in one file.
    std::string file;

    [[nodiscard]] bool is_in_stream() const {
      return kind == Kind::kernel || kind == Kind::copy || kind == Kind::callback || kind == Kind::queued;
    }
  };

  /// One moment on both clocks, by which the kernels' spans were placed among the threads' spans.
  struct ClockMatch {
    std::uint64_t gpu_nanoseconds = 0;
    /// On the host's own clock, not counted from `host_origin`.
    double host_microseconds = 0;
    /// No kernel's launch was recorded, so nothing ties the clocks together.
    bool is_guess = false;
  };

  /// The timeline of a schedule from `check`, which has an order of steps and no times.
  bool counts_steps = false;
  bool is_partial = false;
  std::uint64_t sm_count = 0;
  std::vector<Track> tracks;
  /// The spans of one thread are in the order of their times.
  std::vector<Span> spans;
  /// The overlap of all the run's kernels, if some were launched by the user's functions and have no span.
  std::optional<Overlap> traced;
  /// The time on the host's clock, in microseconds, from which the spans' times are counted.
  double host_origin = 0;
  /// Unset if no kernel was timed.
  std::optional<ClockMatch> clock_match;

  /// Adds the timeline of another process on the same GPU, with `suffix` after the names of its tracks. The
  /// processes share both clocks, so all their kernels are placed again by one match between the clocks.
  void append(Timeline other, const std::string& suffix);
  /// A copy with only the spans that `keeps` accepts, and with times counted from the first of them.
  [[nodiscard]] Timeline only(const std::function<bool(const Span&)>& keeps) const;
  [[nodiscard]] Timeline from_zero() const {
    return only([](const Span&) { return true; });
  }
  /// A stretch of time from the middle, with about `count` spans.
  [[nodiscard]] Timeline excerpt(Index count) const;
};

constexpr std::string_view name_of(Timeline::Span::Kind value) {
  using Kind = Timeline::Span::Kind;
  switch (value) {
    case Kind::launch: return "launch";
    case Kind::other_submission: return "submission";
    case Kind::sync: return "sync";
    case Kind::other_step: return "step";
    case Kind::kernel: return "kernel";
    case Kind::copy: return "copy";
    case Kind::callback: return "callback";
    case Kind::queued: return "queued";
  }
  return {};
}

/// Reads the spans that a run recorded. Call it before the journal is released. The GPU's clock is matched
/// to the host's so that no kernel starts before its launch call does, and one starts exactly then.
Timeline read_timeline(const Journal& journal);

Timeline timeline_of_schedule(const Plan& plan, const std::vector<Cue>& cues);

}  // namespace streamjam
