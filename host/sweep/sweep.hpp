#pragma once

#include <functional>

#include "host/run/runner.hpp"
#include "host/sweep/limit.hpp"
#include "host/sweep/mappings.hpp"

namespace streamjam {

struct SweepOptions {
  /// Each replaces the default axis with the same name.
  std::vector<Axis> axes;
  std::optional<Scenario> file;
  /// A row is sampled until its noise is small, or this has passed. It gets two samples in each pass at
  /// least.
  Duration time_per_row = std::chrono::milliseconds(400);
  /// The engine is CUDA, except in tests.
  RunOptions run;
};

/// One combination of settings, and what came of it.
struct Row {
  enum class Change : std::uint8_t { same, faster, slower, is_new };

  struct Comparison {
    Change change = Change::is_new;
    std::optional<double> ratio;
  };

  Settings settings;
  /// Why it was not run, or empty.
  std::string skipped;
  /// The row's finding, and an excerpt of its timeline. The row has figures only if its run completed.
  Result result;
  Estimate kernels_per_second;
  std::optional<double> chains_per_second;
  RunFigures figures;
  std::vector<Omission> omissions;
  Limitation limitation;
  std::optional<Comparison> comparison;

  [[nodiscard]] bool has_figures() const { return skipped.empty() && result.passed(); }
  /// The user's functions launch kernels of their own, whose SMs are not known.
  [[nodiscard]] bool runs_functions() const { return !result.has_counted(Figure::sms_used); }
};

constexpr std::string_view name_of(Row::Change value) {
  switch (value) {
    case Row::Change::same: return "same";
    case Row::Change::faster: return "faster";
    case Row::Change::slower: return "slower";
    case Row::Change::is_new: return "new";
  }
  return {};
}

struct Swept {
  std::string gpu;
  /// The axes with more than one value.
  std::vector<std::string> varied;
  std::vector<Row> rows;
  bool was_interrupted = false;
};

/// Is called with a line of progress before each pass over a row.
using SweepProgress = std::function<void(const std::string&)>;

/// Throws InputError, before anything runs, for a bad axis or a row that needs more memory than is free.
/// Throws CannotRunHere.
Swept sweep(const SweepOptions& options, const Launcher& launcher, const SweepProgress& progress);

}  // namespace streamjam
