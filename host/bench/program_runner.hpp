#pragma once

#include "host/bench/variation.hpp"
#include "host/watch/watch.hpp"

namespace streamjam {

/// What came of running a command once.
struct ProgramRun {
  Watched watched;
  blame::Execution execution;
  /// From its start to its exit.
  Duration elapsed{};
  std::string output;
  /// The end of its standard error.
  std::string errors;
  /// These two are those of its first process that used a GPU.
  std::string gpu;
  std::optional<Rules> rules;
  /// Why the execution lacks something, each as a phrase.
  std::vector<std::string> gaps;

  [[nodiscard]] bool has_hung() const;
  /// How it hung or failed, as a phrase such as "exited with status 3". Empty if it did neither.
  [[nodiscard]] std::string failure() const;
};

/// Runs a command under the watchdog, as often as it is asked to. See watch_program for what that takes over.
class ProgramRunner {
 public:
  /// A traced run also times the GPU's work, follows the waits on the host and looks up lines. That slows it
  /// down.
  enum class Detail : std::uint8_t { timed, traced };

  /// With `length`, each run is ended that long after it has started CUDA.
  ProgramRunner(ProgramOptions options, std::optional<Duration> length);

  /// Throws InputError if the command cannot be run.
  ProgramRun run(const Variation& variation, Detail detail);

 private:
  ProgramOptions options_;
  std::optional<Duration> length_;
  watched::Symbols symbols_;
};

}  // namespace streamjam
