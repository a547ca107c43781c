#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

#include "common/scenario/expectation.hpp"
#include "host/explore/explore.hpp"
#include "host/harness/replay/replay.hpp"
#include "host/harness/watchdog/watchdog.hpp"
#include "host/run/job.hpp"
#include "host/shrink/shrink.hpp"

namespace streamjam {

/// What became of one proposed fix when the scenario was run with it.
struct FixTrial {
  enum class Status : std::uint8_t { worked, failed, not_tried, not_decided };

  std::string advice;
  Status status = Status::not_tried;
  std::string detail;
};

constexpr std::string_view name_of(FixTrial::Status value) {
  switch (value) {
    case FixTrial::Status::worked: return "worked";
    case FixTrial::Status::failed: return "failed";
    case FixTrial::Status::not_tried: return "not-tried";
    case FixTrial::Status::not_decided: return "not-decided";
  }
  return {};
}

/// Everything that a report says about one scenario.
struct Result {
  std::string scenario;
  std::string file;
  Engine engine = Engine::model;
  /// Empty for the model.
  std::string gpu;
  std::string profile;
  Environment environment;
  /// A sentence for each mutex or flag whose name looks like a typo. The scenario runs all the same.
  std::vector<std::string> misspellings;

  /// The try that decides the verdict: the first to hang, else the first to fail, else the first.
  Outcome outcome;
  std::uint64_t seed = 1;
  std::uint64_t tries = 0;
  std::uint64_t hung = 0;
  /// A command that runs that try again.
  std::string rerun;
  std::vector<FixTrial> fix_trials;
  /// What the run could not see of the user's functions, and what their descriptions add.
  std::string note;
  /// The figures that leave out the kernels of the user's functions.
  std::vector<Figure> uncounted;
  /// Set by `check`, whose outcome has no figures.
  std::optional<Exploration> exploration;
  /// Set by `check` if something goes wrong, in a schedule that is short enough to keep.
  std::optional<Replay> replay;
  /// A command that runs that replay, once it has been saved.
  std::string replay_command;
  std::optional<Shrunk> shrunk;

  Verdict expected = Verdict::completes;
  /// Each way in which the outcome is not the expected one.
  std::vector<std::string> unmet;

  [[nodiscard]] bool passed() const { return unmet.empty(); }
  [[nodiscard]] bool has_counted(Figure figure) const { return std::ranges::count(uncounted, figure) == 0; }
};

/// Why a file or a flag was rejected, or why a scenario could not be run.
struct Refusal {
  std::string file;
  Position position;
  std::string message;
};

}  // namespace streamjam
