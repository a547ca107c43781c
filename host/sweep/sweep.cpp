#include "host/sweep/sweep.hpp"

#include <algorithm>

#include "common/plan/registered_functions.hpp"
#include "common/text/format.hpp"
#include "host/sweep/measurement.hpp"
#include "host/sweep/memory_needs.hpp"

namespace streamjam {
namespace {

std::vector<Axis> axes_for(const SweepOptions& options) {
  const auto given = std::ranges::find(options.axes, "mapping", &Axis::name);
  const bool is_mapped = !options.file || (given != options.axes.end() &&
                                           given->values != std::vector<std::string>{"as-written"});
  std::vector<Axis> axes = is_mapped ? issue_axes() : std::vector<Axis>();
  if (!options.file) std::ranges::copy(chain_axes(), std::back_inserter(axes));
  Axis mappings = every_mapping();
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

/// Throws InputError for the first row that could not be measured. `job` has the profile.
void check_rows(const std::vector<Settings>& all_settings, const SweepOptions& options, Job job,
                const GpuReport* gpu, const Launcher& launcher) {
  constexpr Index steps_that_surely_fit_a_job = 10'000;
  job.engine = options.run.engine.value_or(job.engine);
  for (const Settings& settings : all_settings) {
    if (launcher.is_interrupted()) return;
    reading(options.file ? options.file->file : "", [&] {
      const Workload workload = workload_for(settings, options.file, job.profile);
      job.scenario = workload.scenario;
      const Plan plan = plan_of(job);
      require_functions(plan);
      if (std::ranges::count(plan.ops, OpKind::launch, &Op::kind) == 0)
        throw InputError("bench counts kernels, and this launches none");
      if (plan.ops.size() > steps_that_surely_fit_a_job) read_job(write_job(job));
      if (gpu != nullptr && workload.skipped.empty()) check_memory_needs(plan, workload.processes, *gpu);
    });
  }
}

/// Measures rows that share their CUDA variables, in several passes, unless it is interrupted. Returns how
/// many of the rows got at least one pass.
Index measure_in_passes(std::span<Measurement> rows, Sampler& sampler, const SweepOptions& options,
                        const std::function<bool(Index, int)>& may_go_on) {
  constexpr int passes = 4;
  for (int pass = 0; pass < passes; ++pass) {
    if (pass > 0) sampler.renew();
    for (Index row = 0; row < rows.size(); ++row) {
      if (!may_go_on(row, pass) || !rows[row].take_pass(sampler, options.time_per_row / passes))
        return pass == 0 ? row : rows.size();
    }
  }
  return rows.size();
}

/// Empty if the toolkit, the driver and the GPU have all that the mapping needs.
std::string why_unsupported(Mapping mapping, const GpuReport& gpu) {
  if (mapping == Mapping::green) return why_no_green_contexts(gpu.versions);
  return mapping == Mapping::graph_pdl ? why_no_dependent_launch(gpu.versions) : "";
}

}  // namespace

Swept sweep(const SweepOptions& options, const Launcher& launcher, const SweepProgress& progress) {
  const auto axes = axes_for(options);
  const auto all_settings = combinations(axes);
  Runner runner(options.run, launcher);
  // Bad input is refused alike on every machine, before the search for a GPU.
  Job first = runner.job_for(options.file.value_or(Scenario()));
  check_rows(all_settings, options, first, nullptr, launcher);
  if (launcher.is_interrupted()) return {.was_interrupted = true};
  runner.adapt_to_engine(first);
  const GpuReport* gpu = runner.gpu();
  if (gpu != nullptr) check_rows(all_settings, options, first, gpu, launcher);

  Swept swept{.gpu = gpu != nullptr ? gpu->words.data() : ""};
  for (const auto& [name, value] : all_settings.front()) {
    if (all_settings.back().at(name) != value) swept.varied.push_back(name);
  }
  Sampler sampler(launcher, options.run.watchdog);
  for (auto next = all_settings.begin(); next != all_settings.end() && !swept.was_interrupted;) {
    std::vector<Measurement> rows;
    for (const auto variables = variables_in(*next);
         next != all_settings.end() && variables_in(*next) == variables && !launcher.is_interrupted();
         ++next) {
      Workload workload = workload_for(*next, options.file, first.profile);
      if (gpu != nullptr && workload.skipped.empty())
        workload.skipped = why_unsupported(mapping_in(*next), *gpu);
      Job job = runner.job_for(workload.scenario);
      runner.adapt_to_engine(job);
      rows.emplace_back(*next, workload, job, swept.gpu);
    }
    const auto measured = measure_in_passes(rows, sampler, options, [&](Index row, int pass) {
      progress(text("row {} of {}, pass {}", swept.rows.size() + row + 1, all_settings.size(), pass + 1));
      return !launcher.is_interrupted();
    });
    for (Measurement& row : std::span(rows).first(measured)) swept.rows.push_back(std::move(row.row));
    swept.was_interrupted = launcher.is_interrupted();
  }
  return swept;
}

}  // namespace streamjam
