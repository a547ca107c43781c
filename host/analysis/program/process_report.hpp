#pragma once

#include <optional>
#include <string>
#include <vector>

#include "common/driver/environment.hpp"
#include "common/finding/finding.hpp"
#include "host/analysis/program/advice.hpp"
#include "host/analysis/program/warning.hpp"

namespace streamjam {

/// The reason of a process that seemed to complete, but was not followed in full.
inline constexpr const char* not_watched = "not watched";

/// One of the last calls that named a stream.
struct Moment {
  std::string stream;
  std::string thread;
  std::string call;
  /// Empty unless it launched one.
  std::string kernel;
  StackFrame at;
  /// From the start of the call to the report.
  Duration age{};
  /// The call has not returned, or its work is not known to have finished.
  bool is_pending = false;
};

/// What a report adds for a process that ran on the model.
struct OnModel {
  /// The kernels that it launched and that nothing describes.
  std::vector<std::string> undescribed;
  std::vector<std::string> not_modelled;
};

/// Everything that a report says about one watched process.
struct ProcessReport {
  std::string program;
  /// The file that a Python program runs, where a stack shows it.
  std::string script;
  int process = 0;
  /// The number that a launcher gave it, if any.
  std::string rank;
  /// False for a process that was not started under streamjam.
  bool has_history = true;
  bool has_started_cuda = false;
  /// Empty until CUDA has been asked about one of its streams.
  std::string gpu;
  std::string profile;
  std::optional<OnModel> model;
  Environment environment;
  /// Why it was not followed in full. Empty if it was.
  std::string problem;
  /// The version of its interpreter, if that is one whose frames cannot be read.
  std::string unread_python;
  /// Its interpreter takes a free lock with no call that can be seen.
  bool hides_python_locks = false;
  Dialect dialect = Dialect::cuda;

  /// Its latest hang, or else how it stands or how it ended.
  Finding finding{.verdict = Verdict::inconclusive, .reason = "still running"};
  /// After a hang: from the start of the last wait that it rests on.
  Duration to_verdict{};
  /// How long the hang had lasted when it cleared.
  std::optional<Duration> cleared_after;
  /// It was still running at the deadline, and was killed for that.
  bool has_passed_deadline = false;
  /// The look at the GPU that the finding rests on, or why there was none.
  GpuView kernel_view;
  /// Stream by stream, oldest first.
  std::vector<Moment> moments;
  std::vector<Warning> warnings;
  /// The doubtful ones too, which get no warning. Those that are suppressed are left out.
  Predictions predictions;
  /// How many hangs and warnings a suppressions file has left out.
  Index suppressed = 0;
};

/// Whether the process made a call that is not modelled, so that nothing can be concluded from its run.
inline bool has_left_the_model(const ProcessReport& report) {
  return report.model && !report.model->not_modelled.empty();
}

}  // namespace streamjam
