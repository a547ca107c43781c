#include "host/sweep/sweep.hpp"

#include <algorithm>
#include <cmath>

#include "common/limits.hpp"
#include "common/plan/compile.hpp"
#include "common/text/format.hpp"
#include "host/sweep/memory_needs.hpp"
#include "host/sweep/sampler.hpp"

namespace streamjam {
namespace {

using namespace std::chrono_literals;

std::vector<Axis> axes_for(const SweepOptions& options) {
  const auto given = std::ranges::find(options.axes, "mapping", &Axis::name);
  const bool is_mapped = !options.file || (given != options.axes.end() &&
                                           given->values != std::vector<std::string>{"as-written"});
  std::vector<Axis> axes = is_mapped ? issue_axes() : std::vector<Axis>();
  if (!options.file) std::ranges::copy(chain_axes(), std::back_inserter(axes));
  Axis mappings{"mapping", {enum_names<Mapping>.begin(), enum_names<Mapping>.end() - 1}};
  if (!is_mapped) mappings.values = {"as-written"};

  Words known{"mapping"};
  for (const Axis& axis : axes) known.emplace_back(axis.name);
  if (const Node* params = options.file ? options.file->root.find("params") : nullptr) {
    for (const Node& param : params->children) known.emplace_back(param.key);
  }
  for (const Axis& axis : options.axes) {
    if (!is_variable(axis.name) && std::ranges::count(known, axis.name) == 0)
      throw InputError(unknown("axis", axis.name, known));
  }
  axes.insert(axes.end(), options.axes.begin(), options.axes.end());
  // Last, so that the mappings of one piece of work stand together.
  axes.push_back(given != options.axes.end() ? *given : mappings);
  return axes;
}

std::uint64_t kernels_of(const Plan& plan) {
  std::uint64_t kernels = 0;
  for (const Plan::Lane& lane : plan.lanes) kernels += lane.kernels;
  return kernels;
}

/// Measures one row.
class Measurement {
 public:
  Measurement(Sampler& sampler, const Workload& workload, Job job, Row& row)
      : sampler_(sampler), workload_(workload), job_(std::move(job)), row_(row) {}

  void take(Duration time) {
    constexpr Index fewest_samples = 5;
    constexpr double small_noise = 0.02;
    if (!warm_up()) return;
    const Plan plan = plan_with(rounds_, 0);
    const auto kernels = static_cast<double>(kernels_of(plan) * workload_.processes);
    std::vector<double> rates;
    for (const auto until = Clock::now() + time;
         rates.size() < fewest_samples || (Estimate(rates).noise > small_noise && Clock::now() < until);) {
      if (!run(plan)) return;
      rates.push_back(kernels / seconds());
    }
    row_.kernels_per_second = Estimate(rates);
    if (workload_.chains > 0)
      row_.chains_per_second =
          row_.kernels_per_second.value * static_cast<double>(rounds_ * workload_.chains) / kernels;
    record(static_cast<std::uint64_t>(kernels) / rounds_);
  }

 private:
  [[nodiscard]] double seconds() const { return seconds_of(row_.result.outcome.elapsed); }

  Plan plan_with(std::uint64_t rounds, std::uint64_t spans_kept) {
    if (workload_.chains > 0) job_.scenario.set_param("rounds", std::to_string(rounds));
    job_.spans_kept = spans_kept;
    return plan_of(job_);
  }

  bool run(const Plan& plan) {
    const Verdict verdict =
        (row_.result.outcome = sampler_.run(job_, plan, workload_.processes)).finding.verdict;
    if (verdict != Verdict::completes)
      row_.result.unmet = {text("expected completes, got {}", name_of(verdict))};
    return verdict == Verdict::completes;
  }

  /// Also finds how many rounds make a sample long enough: for processes, a few of each one's time slices.
  bool warm_up() {
    const double wanted = seconds_of(std::max<Duration>(25ms, 6ms * workload_.processes));
    for (int run_number = 0; run_number < 3; ++run_number) {
      if (!run(plan_with(rounds_, 0))) return false;
      if (workload_.chains == 0) break;
      const double short_by = wanted / seconds();
      rounds_ = std::min(static_cast<std::uint64_t>(std::ceil(static_cast<double>(rounds_) * short_by)),
                         limits::repeat);
      if (short_by < 4) break;
    }
    return true;
  }

  /// Recording slows launches and kernels a little, so it has a run of its own.
  void record(std::uint64_t kernels_per_round) {
    constexpr std::uint64_t enough_kernels = 20'000;
    constexpr std::uint64_t all_spans = 1U << 20U;
    constexpr Index spans_shown = 1500;
    const auto rounds = std::min(
        rounds_, std::max<std::uint64_t>(enough_kernels / std::max<std::uint64_t>(kernels_per_round, 1), 3));
    const Plan plan = plan_with(rounds, all_spans);
    if (!run(plan)) return;
    auto& timeline = row_.result.outcome.timeline;
    if (!timeline) return;
    row_.figures = RunFigures(*timeline);
    row_.limitation = limit_of(plan, workload_.processes, seconds(), row_.figures);
    timeline = timeline->excerpt(spans_shown);
  }

  Sampler& sampler_;
  const Workload& workload_;
  Job job_;
  Row& row_;
  std::uint64_t rounds_ = 1;
};

/// Some of what a GPU lacks shows only when the driver refuses to set it up.
std::string lack_shown_by(const Row& row) {
  const auto& failure = row.result.outcome.finding.failure;
  const bool is_refused = mapping_in(row.settings) == Mapping::green && failure && failure->call.empty() &&
                          failure->name.starts_with("cuda");
  return is_refused ? "the driver makes no such green contexts: " + failure->message : "";
}

}  // namespace

Swept sweep(const SweepOptions& options, const Launcher& launcher, const SweepProgress& progress) {
  const auto axes = axes_for(options);
  const auto all_settings = combinations(axes);
  Runner runner(options.run, launcher);
  const auto for_each_workload = [&](const Profile& profile, const auto& visit) {
    for (const Settings& settings : all_settings) {
      const Workload workload = reading(options.file ? options.file->file : "",
                                        [&] { return workload_for(settings, options.file, profile); });
      if (workload.skipped.empty()) visit(workload, compile(workload.scenario, profile));
    }
  };
  // Bad input is refused alike on every machine, before the search for a GPU.
  Job first = runner.job_for(options.file.value_or(Scenario()));
  for_each_workload(first.profile, [](const Workload&, const Plan&) {});
  runner.adapt_to_engine(first);
  const GpuReport* gpu = runner.gpu();
  if (gpu != nullptr)
    for_each_workload(first.profile, [&](const Workload& workload, const Plan& plan) {
      check_memory_needs(plan, workload.processes, *gpu);
    });

  Swept swept{.gpu = gpu != nullptr ? gpu->words.data() : ""};
  for (const auto& [name, value] : all_settings.front()) {
    if (all_settings.back().at(name) != value) swept.varied.push_back(name);
  }
  Sampler sampler(launcher, options.run.watch);
  for (const Settings& settings : all_settings) {
    progress(swept.rows.size(), all_settings.size(), settings);
    const Workload workload = workload_for(settings, options.file, first.profile);
    Job job = runner.job_for(workload.scenario);
    runner.adapt_to_engine(job);
    Row row{.settings = settings,
            .skipped = workload.skipped,
            .result = {.scenario = job.scenario.name,
                       .file = job.scenario.file,
                       .engine = job.engine,
                       .gpu = swept.gpu,
                       .profile = job.profile.name,
                       .environment = job.scenario.environment(job.profile.device.sms)}};
    if (mapping_in(settings) == Mapping::graph_pdl && gpu != nullptr && !gpu->has_programmatic_launch)
      row.skipped = "programmatic dependent launch needs compute capability 9.0";
    if (row.skipped.empty()) Measurement(sampler, workload, job, row).take(options.time_per_row);
    swept.was_interrupted = launcher.is_interrupted();
    if (swept.was_interrupted) break;
    if (row.skipped.empty()) row.skipped = lack_shown_by(row);
    swept.rows.push_back(std::move(row));
  }
  return swept;
}

}  // namespace streamjam
