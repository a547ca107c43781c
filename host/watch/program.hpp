#pragma once

#include <array>
#include <csignal>
#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "common/base/index.hpp"
#include "host/watch/signal_origin.hpp"

namespace streamjam::watched {

/// The user's command. It has this process's descriptors, terminal, process group and signal settings, gets
/// the signals that are sent to this process, and is killed if this process is. Under a shell's job control,
/// this process stops when the command does.
class Program {
 public:
  /// `resumed`: this process was stopped or frozen for a while, and so most likely was the command.
  /// `interrupted`: the command has ended, and a signal asks this process to end too.
  /// `ending_signal`: such a signal came while the command ran, and has been passed on like any other.
  enum class Waking : std::uint8_t { as_usual, own_signal, resumed, interrupted, ending_signal };

  /// `variables` are added to its environment. `own_signal` is not passed on. Throws InputError if the
  /// command cannot be run. From now on this process takes its signals only through wait(). `streams` take
  /// the place of the standard ones.
  Program(std::vector<std::string> command, const std::map<std::string, std::string>& variables,
          int own_signal, const std::optional<std::array<int, 3>>& streams);

  [[nodiscard]] pid_t id() const { return id_; }
  /// Sleeps for at most `time`.
  Waking wait(Duration time);
  /// The latest signal that has asked this process to end, or 0.
  [[nodiscard]] int ending_signal() const { return ending_signal_; }
  /// As waitpid gives it, once the command has ended.
  [[nodiscard]] const std::optional<int>& status() const { return status_; }
  /// The same for the command, or for one of the latest processes that ended after their parents had.
  [[nodiscard]] std::optional<int> status_of(pid_t process) const;
  /// The command and all that it started, as far as they have not ended.
  [[nodiscard]] std::vector<pid_t> processes() const;
  /// Kills the command and all that it started, and gives them a moment to go.
  void kill_all();

 private:
  void pass_on(const siginfo_t& signal);
  /// Returns the signal that has stopped the command since the last call, or 0.
  int reap();
  void stop_with_command(int signal);

  int own_signal_;
  int ending_signal_ = 0;
  sigset_t taken_{};
  pid_t id_ = 0;
  std::optional<int> status_;
  /// Each orphan's id and status, the latest first.
  std::deque<std::pair<pid_t, int>> orphans_;
  /// The last helper of stop_with_command.
  pid_t waker_ = 0;
  SignalOrigin signal_origin_;
};

/// Lets go of this process's copy of a standard stream, so that the other end sees the command close it.
void let_go_of(int stream);

/// Ends this process by the signal that ended the command, if one did. Otherwise returns its exit status.
int pass_on_end(int status);

}  // namespace streamjam::watched
