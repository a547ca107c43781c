#pragma once

#include <list>
#include <set>

#include "host/watch/follower.hpp"
#include "host/watch/listener.hpp"
#include "host/watch/program.hpp"
#include "host/watch/watch.hpp"

namespace streamjam::watched {

/// Follows every process of the command, and decides which of them get a place in the report: those that
/// start CUDA, and any other with something to tell.
class Roster {
 public:
  /// All four must outlive this.
  Roster(const ProgramOptions& options, const WatchListeners& listeners, Watched& all, KernelTools& tools)
      : options_(options), listeners_(listeners), all_(all), tools_(tools) {}

  void admit(const Listener::Arrival& arrival, const Program& program);
  /// Looks at each process. Returns whether there is a hang to tell. A hang is held back for a while if other
  /// processes are near one too, so that a job gets one report.
  bool look(const Program& program);
  [[nodiscard]] bool holds_a_hang_back() const { return tells_hang_by_.has_value(); }
  /// Finds the command's processes that have stayed out of sight, such as one that cannot reach the socket.
  void look_for_strangers(const Program& program);
  void add_problem(const std::string& problem);
  /// Unless a suppression waives it, or it has been said of this program already.
  void add_unfollowed(const std::string& program, pid_t process, const std::string& reason);

  void restart_clocks();
  void note_ending_signal();
  void pass_deadline(const std::string& reason);
  [[nodiscard]] std::vector<ProcessReport> present_states();
  /// Of the ranks that have not hung.
  [[nodiscard]] std::vector<ProcessReport> bystanders();

  /// Once the command has ended: the processes that are still worth waiting for.
  [[nodiscard]] std::vector<const ProcessReport*> survivors() const;
  [[nodiscard]] bool has_any_used_cuda() const { return has_any_used_cuda_; }
  /// Completes every report.
  void conclude_all(const Program& program);
  void forget_all() { live_.clear(); }

 private:
  struct Followed {
    Followed(const Listener::Arrival& arrival, const ProgramOptions& options, Symbols& symbols,
             KernelTools& tools)
        : follower(arrival.process, arrival.descriptor, options, symbols, tools) {}

    Follower follower;
    /// Its place among the reports, once it has one.
    std::optional<Index> place;
    bool has_told_problem = false;
  };
  using Processes = std::list<Followed>;

  void add_gpu_trace(const Listener::Arrival& arrival);
  Processes::iterator find(pid_t process);
  void retire(Processes::iterator ended, const Program& program);
  void conclude(Followed& followed, const Follower::Ending& ending);
  void give_place(Followed& followed);
  void announce(Followed& followed, bool is_last);
  void note_hang(Follower& follower);
  void tell_problem(Followed& followed);

  const ProgramOptions& options_;
  const WatchListeners& listeners_;
  Watched& all_;
  KernelTools& tools_;
  Symbols own_symbols_;
  Symbols& symbols_ = options_.trial ? *options_.trial->symbols : own_symbols_;
  Processes live_;
  /// The latest that Follower::was_stopped_quietly holds for. Their reports wait for the command's status.
  Processes stopped_;
  /// Processes that are known not to be followed, and those that the last search found with no trace.
  std::set<pid_t> unfollowed_;
  std::set<pid_t> strangers_;
  std::set<pid_t> drivers_own_;
  std::optional<Clock::time_point> tells_hang_by_;
  std::set<std::string> unfollowed_programs_;
  /// The report of the command's own process, if it has no place.
  std::optional<ProcessReport> commands_own_;
  bool has_any_used_cuda_ = false;
  bool has_hung_ = false;
  bool is_told_to_end_ = false;
};

}  // namespace streamjam::watched
