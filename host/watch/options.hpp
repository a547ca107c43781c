#pragma once

#include <csignal>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "common/driver/profile.hpp"
#include "common/watch/history.hpp"
#include "host/analysis/program/suppressions.hpp"
#include "host/stand_in/stand_in.hpp"
#include "host/symbols/symbols.hpp"
#include "host/watch/injection.hpp"

namespace streamjam {

/// What differs for a command that streamjam runs several times. It is killed at once by a signal that asks
/// streamjam to end, and none of its processes outlives the run.
struct Trial {
  /// The descriptors that become its standard input, output and error.
  std::array<int, 3> streams{};
  /// Shared by the runs, so that each module is read once. It must outlive them.
  watched::Symbols* symbols = nullptr;
  /// If set, gives the latest moment at which `run` held the program back. No wait counts from before it.
  std::function<Stamp()> held_at;
  /// A call that is blocked for no known reason, as on a busy machine, is a stall only
  /// after this long, however short the timeout.
  Duration patience{};
  /// If set, the command is killed this long after it has started CUDA, and that is no stall.
  std::optional<Duration> length;
};

/// Puts a command on the model, in place of a GPU.
struct ModelRun {
  std::shared_ptr<stand_in::StandIn> stand_in;
  /// Chooses how long the GPU's work takes. With 0 nothing is left to chance.
  std::uint64_t seed = 0;
};

struct ProgramOptions {
  std::vector<std::string> command;
  Profile profile;
  Duration timeout = std::chrono::seconds(10);
  /// After this long, every process is reported and killed, whatever it is doing.
  std::optional<Duration> deadline;
  /// At the first hang, the command and all that it started are killed.
  bool kills = false;
  /// The command is not run if it is already known that it cannot be watched. Processes that outlive it are
  /// watched for one more timeout, and are a problem if they outlast that.
  bool must_attach = false;
  /// A report may go to standard output, so this process keeps it open.
  bool keeps_output = false;
  /// Sent to this process, it asks for the present state.
  int state_signal = SIGUSR1;
  /// As Debugger::find takes it.
  std::string debugger;
  bool keeps_dump = false;
  Suppressions suppressions;
  /// Which events each process's history gets, and how many of the latest are kept.
  watched::HistoryDetail history = watched::HistoryDetail::none;
  std::size_t most_events = 1'000'000;
  /// Added to the command's environment.
  std::map<std::string, std::string> variables;
  /// Set it if the command is one of several runs. See Trial.
  std::optional<Trial> trial;
  watched::InjectionOptions injection;
  std::optional<ModelRun> model;
};

}  // namespace streamjam
