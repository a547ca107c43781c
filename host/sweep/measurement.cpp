#include "host/sweep/measurement.hpp"

#include <algorithm>

#include "common/text/format.hpp"

namespace streamjam {
namespace {

/// For a function, this is what its description says.
std::uint64_t kernels_of(const Plan& plan) {
  std::uint64_t kernels = 0;
  for (const Op& op : plan.ops) {
    if (op.kind == OpKind::launch)
      kernels += op.total * (op.runs_function ? plan.invocations[op.invocation].kernels : 1);
  }
  return kernels;
}

/// Unset if the job has no such steps, or cannot do without them.
std::optional<Job> job_without(Job job, Omitted omitted) {
  auto scenario = scenario_without(std::move(job.scenario), omitted);
  if (!scenario) return std::nullopt;
  job.scenario = std::move(*scenario);
  try {
    plan_of(job);
  } catch (const InputError&) {
    return std::nullopt;
  }
  return job;
}

}  // namespace

Measurement::Measurement(const Settings& settings, const Workload& workload, const Job& job,
                         const std::string& gpu)
    : row{.settings = settings,
          .skipped = workload.skipped,
          .result = {.scenario = job.scenario.name,
                     .file = job.scenario.file,
                     .engine = job.engine,
                     .gpu = gpu,
                     .profile = job.profile.name,
                     .environment = job.scenario.environment(job.profile.device.sms)}},
      meter_(job, workload),
      chains_(workload.chains) {
  for (const Omitted omitted : enum_values<Omitted>) {
    if (auto lighter = job_without(job, omitted))
      omissions_.emplace(omitted, RateMeter(std::move(*lighter), workload));
  }
}

bool Measurement::take_pass(Sampler& sampler, Duration time) {
  if (!row.has_figures()) return true;
  if (!meter_.warm_up(sampler) || !(inferred_ || record(sampler)) || !meter_.take_pass(sampler, time)) {
    Outcome failure = std::move(meter_.failure).value_or(Outcome());
    if (failure.interrupted) return false;
    take_failure(std::move(failure));
    return true;
  }
  row.kernels_per_second = meter_.rounds_per_second();
  if (chains_ > 0) row.chains_per_second = row.kernels_per_second.value * static_cast<double>(chains_);
  row.kernels_per_second.value *= kernels_;
  return sample_omissions(sampler, time / 2);
}

/// A run that goes wrong becomes the row's finding.
void Measurement::take_failure(Outcome outcome) {
  const bool runs_functions = meter_.recording_plan(1).runs_functions();
  // Some of what a GPU lacks shows only when the driver refuses to set it up.
  const auto& failure = outcome.finding.failure;
  if (mapping_in(row.settings) == Mapping::green && failure && failure->call.empty() &&
      failure->name.starts_with("cuda"))
    row.skipped = "the driver makes no such green contexts: " + failure->message;
  if (mapping_in(row.settings) == Mapping::graph && runs_functions && failure &&
      (failure->name.starts_with("cudaErrorStreamCapture") || failure->name == "nothing-captured"))
    row.skipped = "a graph cannot capture the function: " + failure->message;
  row.result.unmet = {text("expected completes, got {}", name_of(outcome.finding.verdict))};
  row.result.outcome = std::move(outcome);
  if (runs_functions) row.result.uncounted = {Figure::sms_used, Figure::peak_concurrency};
}

/// Recording slows launches and kernels a little, so it has a run of its own.
bool Measurement::record(Sampler& sampler) {
  constexpr std::uint64_t enough_kernels = 20'000;
  constexpr Index spans_shown = 1000;
  const auto in_a_round = kernels_of(meter_.recording_plan(1)) * meter_.processes();
  const auto rounds =
      std::min(std::max<std::uint64_t>(enough_kernels / std::max<std::uint64_t>(in_a_round, 1), 3),
               meter_.rounds_in_a_sample());
  const Plan plan = meter_.recording_plan(rounds);
  const auto outcome = meter_.run(sampler, plan);
  if (!outcome || !outcome->timeline) return false;
  const Timeline& timeline = *outcome->timeline;
  // A function may launch more kernels than its description has, as one that calls a library does.
  kernels_ = timeline.traced && timeline.traced->kernels > 0
                 ? static_cast<double>(timeline.traced->kernels) / static_cast<double>(rounds)
                 : static_cast<double>(in_a_round);
  if (plan.runs_functions()) row.result.uncounted = {Figure::sms_used};
  row.figures = RunFigures(timeline);
  inferred_ = limit_of(plan, meter_.processes(), seconds_of(outcome->elapsed), row.figures,
                       omissions_.contains(Omitted::copies));
  row.limitation = *inferred_;
  row.result.outcome.timeline = timeline.excerpt(spans_shown);
  return true;
}

bool Measurement::sample_omissions(Sampler& sampler, Duration time) {
  const Estimate whole = meter_.rounds_per_second();
  std::vector<Omission> omissions;
  for (auto& [omitted, meter] : omissions_) {
    // Work that goes wrong without those steps needed them, and says nothing of their cost.
    if (!meter.failure && meter.warm_up(sampler) && meter.take_pass(sampler, time)) {
      const Estimate lighter = meter.rounds_per_second();
      omissions.push_back({omitted, lighter.value / whole.value, lighter.noise + whole.noise});
    }
    if (meter.failure && meter.failure->interrupted) return false;
  }
  row.omissions = std::move(omissions);
  row.limitation = with_omissions(inferred_.value_or(Limitation()), row.omissions);
  return true;
}

}  // namespace streamjam
