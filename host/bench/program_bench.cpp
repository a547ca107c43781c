#include "host/bench/program_bench.hpp"

#include <algorithm>

#include "common/text/format.hpp"
#include "host/analysis/blame/late_timeline.hpp"
#include "host/bench/usual_output.hpp"

namespace streamjam {
namespace {

using Detail = ProgramRunner::Detail;

constexpr Index most_spans_in_a_timeline = 20'000;

double median_of(std::vector<double> values) {
  std::ranges::sort(values);
  return (values[values.size() / 2] + values[(values.size() - 1) / 2]) / 2;
}

/// How many of an execution's launches CUPTI timed, and how many kernels those were.
struct TimedLaunches {
  explicit TimedLaunches(const blame::Execution& execution)
      : all(static_cast<Index>(std::ranges::count_if(execution.steps, &blame::Execution::Step::launches))) {
    Index last = no_index;
    for (const auto& work : execution.work) {
      if (execution.step_of(work).launches() && work.kind != WorkKind::callback &&
          std::exchange(last, work.step) != work.step)
        ++timed;
    }
  }

  Index all;
  Index timed = 0;
};

class ProgramBench {
 public:
  ProgramBench(const ProgramBenchOptions& options, const RunProgram& run, const SweepProgress& progress)
      : options_(options), run_(run), progress_(progress) {}

  BenchedProgram run() && {
    const auto variations = variations_for(options_.axes);
    // The first run has no CUPTI in it, so that a hang gets the whole of watch's report. It also warms the
    // caches.
    if (run_plainly(Detail::timed)) {
      if (const auto traced = run_plainly(Detail::traced)) measure(variations, *traced);
    }
    if (benched_.failed_run) benched_.rows.clear();
    return std::move(benched_);
  }

 private:
  struct Samples {
    std::vector<double> rates;
    std::vector<double> seconds;
    std::vector<double> whole_seconds;
    /// Each is kept once.
    std::set<std::string> outputs;
  };

  [[nodiscard]] bool has_stopped() const { return benched_.interruption != 0 || benched_.failed_run; }

  void note(const std::string& words) {
    if (std::ranges::count(benched_.notes, words) == 0) benched_.notes.push_back(words);
  }

  /// Returns nothing if it was interrupted.
  std::optional<ProgramRun> run_once(const Variation& variation, Detail detail) {
    if (detail == Detail::traced) progress_("tracing " + variation.title());
    ProgramRun run = run_(variation, detail);
    benched_.interruption = run.watched.interruption;
    if (benched_.interruption != 0) return std::nullopt;
    return run;
  }

  std::optional<ProgramRun> run_plainly(Detail detail) {
    auto run = run_once({}, detail);
    if (!run) return run;
    if (benched_.gpu.empty()) benched_.gpu = run->gpu;
    if (!run->failure().empty() || !run->rules || TimedLaunches(run->execution).all == 0) {
      benched_.failed_run = std::exchange(run, std::nullopt);
      return run;
    }
    for (const std::string& gap : run->gaps) note(gap);
    was_cut_short_ |= run->watched.was_killed;
    plain_outputs_.insert(run->output);
    return run;
  }

  void measure(const std::vector<Variation>& variations, const ProgramRun& traced) {
    plan_rows(variations, traced);
    for (Index pass = 0; pass < options_.repeats; ++pass) {
      for (Index turn = 0; turn < samples_.size() && !has_stopped(); ++turn)
        take_sample((pass + turn) % samples_.size(), pass);
    }
    compare_outputs();
    sum_up();
    for (ProgramRow& row : std::span(benched_.rows).subspan(1)) {
      if (!options_.needs_timelines || !row.has_figures() || !benched_.rows.front().blame || has_stopped())
        continue;
      if (const auto run = run_once(row.variation, Detail::traced); run && run->failure().empty())
        explain(row, *run);
    }
  }

  void plan_rows(std::vector<Variation> variations, const ProgramRun& traced) {
    const blame::Execution& execution = traced.execution;
    benched_.is_python = std::ranges::any_of(execution.sites, &blame::Execution::Site::is_python);
    benched_.start_up = blame::launches_in_start_up(execution);
    ProgramRow plain;
    explain(plain, traced);
    learn_from(traced, plain.blame ? &*plain.blame : nullptr);

    const StreamUse use(execution);
    const auto is_chosen = [](const Axis& axis) { return axis.name != "pool"; };
    if (std::ranges::none_of(options_.axes, is_chosen) && traced.rules)
      std::ranges::copy(promising_variables(use, plain.blame ? &*plain.blame : nullptr, *traced.rules),
                        std::back_inserter(variations));
    const auto reliances = blame::find_reliances(execution);
    benched_.rows.push_back(std::move(plain));
    for (const Variation& variation : std::span(variations).subspan(1)) {
      ProgramRow& row =
          benched_.rows.emplace_back(ProgramRow{variation, reason_to_skip(variation.remapping, use)});
      if (row.skipped.empty())
        std::ranges::copy_if(reliances, std::back_inserter(row.reliances),
                             [&](const auto& reliance) { return variation.endangers(reliance); });
    }
    samples_.resize(benched_.rows.size());
  }

  void learn_from(const ProgramRun& traced, const blame::Blame* blame) {
    const TimedLaunches launches(traced.execution);
    const auto phase = blame::measured_phase(traced.execution, benched_.start_up);
    if (blame != nullptr && launches.timed == launches.all)
      kernels_per_launch_ = static_cast<double>(blame->kernels) / static_cast<double>(phase.launches);
    if (launches.timed < launches.all && traced.gaps.empty())
      note(
          text("CUPTI did not time {} of {} launches, as happens if the program has its own profiler, or "
               "ends with _exit",
               launches.all - launches.timed, launches.all));
    if (blame == nullptr)
      note(
          "with no times from the GPU, no line is blamed, no order is checked, and a graph counts as one "
          "kernel");
    awaits_its_work_ = phase.unawaited_step == no_index;
    if (!awaits_its_work_ && !was_cut_short_)
      note("the program does not wait for its last kernels, so the times end before they do");
  }

  void explain(ProgramRow& row, const ProgramRun& traced) const {
    const TimedLaunches launches(traced.execution);
    // With much of the work missing, the GPU would seem idle when it was not.
    if (launches.timed * 10 < launches.all * 9 || launches.timed == 0 || !traced.rules) return;
    const auto phase = blame::measured_phase(traced.execution, benched_.start_up);
    blame::Blame found = blame::find_blame(traced.execution, phase, *traced.rules);
    if (options_.needs_timelines)
      row.timeline = blame::timeline_of(traced.execution, phase, found, most_spans_in_a_timeline);
    found.of_work = {};
    row.blame = std::move(found);
  }

  void take_sample(Index number, Index pass) {
    ProgramRow& row = benched_.rows[number];
    if (!row.skipped.empty() || !row.changed.empty()) return;
    progress_(text("run {} of {}: {}", pass + 1, options_.repeats, row.variation.title()));
    const auto run = number == 0 ? run_plainly(Detail::timed) : run_once(row.variation, Detail::timed);
    if (!run) return;
    const auto phase = blame::measured_phase(run->execution, benched_.start_up);
    if (!run->failure().empty()) {
      row.changed = "it " + run->failure();
    } else if (phase.launches == 0) {
      row.changed = "it launched no kernel";
    } else if (number != 0 && awaits_its_work_ && !run->watched.was_killed &&
               phase.unawaited_step != no_index) {
      row.changed = "it ended without waiting for some of its kernels";
    }
    if (!row.changed.empty()) return;
    Samples& samples = samples_[number];
    samples.rates.push_back(static_cast<double>(phase.launches) * kernels_per_launch_ / phase.seconds());
    samples.seconds.push_back(phase.seconds());
    samples.whole_seconds.push_back(seconds_of(run->elapsed));
    samples.outputs.insert(run->output);
  }

  void compare_outputs() {
    if (was_cut_short_) {
      note("the runs were ended early, so their output was not compared");
      return;
    }
    const UsualOutput usual({plain_outputs_.begin(), plain_outputs_.end()});
    for (Index number = 1; number < samples_.size(); ++number) {
      std::string& changed = benched_.rows[number].changed;
      for (const std::string& output : samples_[number].outputs) {
        if (changed.empty()) changed = usual.difference_of(output);
        if (!usual.weakness().empty()) note(usual.weakness());
      }
    }
  }

  void sum_up() {
    const ProgramRow& plain = benched_.rows.front();
    for (Index number = 0; number < samples_.size(); ++number) {
      ProgramRow& row = benched_.rows[number];
      const Samples& samples = samples_[number];
      if (!row.changed.empty() || !row.skipped.empty()) continue;
      if (samples.rates.size() < 2) {
        row.skipped = "it was interrupted before its second run";
        continue;
      }
      row.kernels_per_second = Estimate({samples.rates});
      row.seconds = median_of(samples.seconds);
      row.whole_seconds = median_of(samples.whole_seconds);
      if (number != 0 && plain.has_figures())
        row.gain = compare_rates(row.kernels_per_second, plain.kernels_per_second.value,
                                 plain.kernels_per_second.noise);
    }
  }

  const ProgramBenchOptions& options_;
  const RunProgram& run_;
  const SweepProgress& progress_;
  BenchedProgram benched_;
  /// By row.
  std::vector<Samples> samples_;
  std::set<std::string> plain_outputs_;
  /// Only CUPTI sees the kernels inside a graph.
  double kernels_per_launch_ = 1;
  bool awaits_its_work_ = true;
  bool was_cut_short_ = false;
};

}  // namespace

BenchedProgram bench_program(const ProgramBenchOptions& options, const RunProgram& run,
                             const SweepProgress& progress) {
  return ProgramBench(options, run, progress).run();
}

void compare_rows(std::vector<ProgramRow>& rows, const std::string& program,
                  const std::vector<EarlierRow>& earlier) {
  for (ProgramRow& row : rows) {
    if (!row.has_figures()) continue;
    Settings settings = row.variation.settings();
    settings["mapping"] = name_of(row.variation.remapping.kind);
    const auto old = std::ranges::find_if(earlier, [&](const EarlierRow& other) {
      return other.scenario == program && other.settings == settings && other.kernels_per_second > 0;
    });
    row.comparison = old == earlier.end()
                         ? Row::Comparison()
                         : compare_rates(row.kernels_per_second, old->kernels_per_second, old->noise);
  }
}

}  // namespace streamjam
