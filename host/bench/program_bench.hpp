#pragma once

#include "host/analysis/timeline/timeline.hpp"
#include "host/bench/program_runner.hpp"
#include "host/sweep/judgement.hpp"

namespace streamjam {

struct ProgramBenchOptions {
  /// Without a CUDA variable among them, those that might help are tried too, unless `mapping` is given.
  std::vector<Axis> axes;
  std::uint64_t repeats = 5;
  /// Each row gets a traced run of its own, for its timeline.
  bool needs_timelines = false;
};

/// One variation of a program, and what came of it.
struct ProgramRow {
  Variation variation;
  /// Why it was not run, or empty.
  std::string skipped;
  /// How the result differed from that of the plain runs, or empty. A row with a different one has no
  /// figures.
  std::string changed;
  /// The orders that it takes away, and that the program may rely on.
  std::vector<blame::Reliance> reliances;

  Estimate kernels_per_second;
  /// The medians of the measured phase, and of the whole run.
  double seconds = 0;
  double whole_seconds = 0;
  /// Beside the program as it is written.
  std::optional<Row::Comparison> gain;
  /// Beside an earlier bench.
  std::optional<Row::Comparison> comparison;

  // These come from a traced run.
  std::optional<blame::Blame> blame;
  std::optional<Timeline> timeline;

  [[nodiscard]] bool has_figures() const { return kernels_per_second.samples > 0; }
};

struct BenchedProgram {
  std::string gpu;
  bool is_python = false;
  /// The launches that count as start-up, and are not measured.
  Index start_up = 0;
  /// The first is the program as it is written. There are none if that failed.
  std::vector<ProgramRow> rows;
  /// The plain run that hung, failed or launched no kernel.
  std::optional<ProgramRun> failed_run;
  /// What the figures leave out, each as a phrase.
  std::vector<std::string> notes;
  /// The signal that cut it short, or 0.
  int interruption = 0;
};

/// Runs the program once, as ProgramRunner::run does.
using RunProgram = std::function<ProgramRun(const Variation&, ProgramRunner::Detail)>;

/// Traces the program, and then times each variation. Their runs take turns, so that a drift in the machine's
/// speed falls on all alike. Throws InputError for a bad axis, before anything runs.
BenchedProgram bench_program(const ProgramBenchOptions& options, const RunProgram& run,
                             const SweepProgress& progress);

/// Compares each measured row with the one that an earlier bench of a program of this name had.
void compare_rows(std::vector<ProgramRow>& rows, const std::string& program,
                  const std::vector<EarlierRow>& earlier);

}  // namespace streamjam
