#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "host/run/result.hpp"

namespace streamjam::probe {

/// Runs the scenario with this name and text, with a short timeout.
using RunExperiment = std::function<Result(const std::string& name, const std::string& yaml)>;

/// A scenario in which thread `caller` starts a kernel that outlasts the run, and then takes its steps.
/// The run ends as a stall, whose pending calls show who got how far. So no rule of any profile has a say.
struct HeldKernel {
  struct Thread {
    std::string name;
    std::vector<std::string> steps;
    std::string default_stream = "legacy";
  };

  std::vector<std::string> steps;
  /// Steps from before the kernel starts.
  std::vector<std::string> before;
  /// The kernel's stream. `held`, `own` and `other` are non-blocking, and `side` is blocking.
  std::string stream = "held";
  std::string default_stream = "legacy";
  std::string variables;
  std::vector<std::string> more_streams;
  /// Each begins once the one before it has ended or is blocked. The first follows the caller.
  std::vector<Thread> bystanders;

  static constexpr std::uint64_t usual_streams = 4;
};

/// Where such a run got stuck.
class Standstill {
 public:
  /// Throws CannotRunHere if the run ended in any other way.
  Standstill(const RunExperiment& run, const std::string& name, const HeldKernel& experiment);

  /// How many of its steps the caller, or a bystander, has got through.
  [[nodiscard]] Index steps_done(const std::string& thread = "caller") const;
  /// The CUDA function that it is in.
  [[nodiscard]] std::string call_of(const std::string& thread) const { return find(thread).call; }
  /// How much of the work of one of the caller's steps was accepted, and is pending.
  [[nodiscard]] std::uint64_t accepted(Index step, std::string_view name_holds = "") const;
  /// Whether the thread is in a call whose work has not been seen to run.
  [[nodiscard]] bool has_stalled_work(const std::string& thread) const;
  [[nodiscard]] std::uint64_t running_kernels() const;
  [[nodiscard]] std::uint64_t running_callbacks() const;

 private:
  struct Lines {
    int first = 0;
    Index steps = 0;
  };

  [[nodiscard]] const Pending::Thread& find(const std::string& thread) const;

  [[nodiscard]] std::uint64_t count_work(const std::function<bool(const Pending::Work&)>& counts) const;

  std::map<std::string, Lines> lines_;
  Pending pending_;
};

}  // namespace streamjam::probe
