#pragma once

#include <optional>

#include "host/analysis/program/hangs.hpp"
#include "host/trace/trace_reader.hpp"
#include "host/watch/listener.hpp"
#include "host/analysis/program/lost_time.hpp"
#include "host/analysis/program/process_report.hpp"

namespace streamjam::watched {

/// The watchdog of one process.
class Follower {
 public:
  enum class News : std::uint8_t { none, hung, cleared };

  /// Throws std::runtime_error if the journal is not one.
  Follower(Listener::Arrival arrival, Profile profile, Duration timeout);

  /// Call it every few milliseconds.
  News look();
  /// Time for which the process was stopped does not count towards a stall.
  void restart_clock() { running_since_ = last_sample_ = stamp_now(); }
  [[nodiscard]] bool has_ended() const { return link_.is_closed(); }

  [[nodiscard]] const ProcessReport& report() const { return report_; }
  /// The report, with what is pending now in place of any hang.
  ProcessReport present_state();
  /// Completes the report of a process that has ended, or that is no longer watched. `status` is from
  /// waitpid, or else 0.
  void conclude(int status);
  /// What the latest hang was diagnosed from, or else the present state.
  Observation last_calls();

 private:
  void ask_cuda(Duration patience);
  void learn_gpu();
  void sample_waits(const Observation& glance);
  News examine(const Observation& glance);
  bool confirm_cycle(const Observation& glance);
  bool find_stall();
  void declare(Hang hang, Observation observation);
  bool has_cleared();
  Finding describe_end(int status);

  Link link_;
  TraceReader reader_;
  Profile profile_;
  Duration timeout_;
  ProcessReport report_;
  Rules rules_;
  LostTime lost_time_;

  Stamp running_since_ = stamp_now();
  Stamp last_sample_ = running_since_;
  Stamp next_sample_ = 0;
  Stamp next_examination_ = 0;
  Stamp next_question_ = 0;

  std::vector<Stamp> suspected_cycle_;
  Stamp suspected_since_ = 0;
  /// The current hang, until it clears.
  std::optional<Hang> hang_;
  std::optional<Observation> at_hang_;
};

}  // namespace streamjam::watched
