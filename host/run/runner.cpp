#include "host/run/runner.hpp"

#include "common/plan/compile.hpp"
#include "common/plan/misspellings.hpp"
#include "common/plan/registered_functions.hpp"
#include "common/text/format.hpp"
#include "host/process/descriptor.hpp"
#include "host/run/check.hpp"
#include "host/run/command_line.hpp"
#include "host/run/unseen_work.hpp"

namespace streamjam {
namespace {

constexpr std::uint64_t spans_in_a_timeline = 10'000;

/// Ranks a try's outcome. The try with the greatest weight decides the verdict.
int weight_of(const Outcome& outcome, bool is_as_expected) {
  if (outcome.interrupted) return 5;
  if (is_hang(outcome.finding.verdict)) return outcome.finding.verdict == Verdict::deadlock ? 4 : 3;
  if (outcome.finding.verdict == Verdict::error) return 2;
  return is_as_expected ? 0 : 1;
}

std::vector<std::string> unmet_by(const Outcome& outcome, const Expectation& expected) {
  const Finding& finding = outcome.finding;
  return expected.unmet_by(finding.verdict, finding.causes, finding.error_name(),
                           {{Figure::peak_concurrency, static_cast<double>(outcome.peak_concurrency)},
                            {Figure::sms_used, static_cast<double>(outcome.sms_used)},
                            {Figure::elapsed_seconds, seconds_of(outcome.elapsed)}});
}

/// The figures that leave out the kernels of the user's functions. We never see which SMs those kernels use,
/// and we learn their times from a trace that is read only when the run completes.
std::vector<Figure> uncounted_in(const Outcome& outcome, const Plan& plan) {
  if (!plan.runs_functions()) return {};
  if (plan.is_traced && outcome.finding.verdict == Verdict::completes) return {Figure::sms_used};
  return {Figure::sms_used, Figure::peak_concurrency};
}

/// Returns whether the scenario invokes a function.
bool check_input(const Job& job, const Replay* replay, bool is_run) {
  const Plan plan = compile(job.scenario, job.profile);
  if (is_run) require_functions(plan);
  if (replay != nullptr) std::ignore = replay->cues_for(plan);
  read_expectation(job.scenario, job.profile.name, job.profile.device.sms);
  return !plan.invocations.empty();
}

void require_features(const Job& job, const GpuReport& gpu) {
  if (const auto reason = why_plan_cannot_run(plan_of(job), gpu.versions); !reason.empty())
    throw CannotRunHere::for_want_of_a_feature(reason);
}

void start_timeline_at_zero(Outcome& outcome) {
  if (outcome.timeline) outcome.timeline = outcome.timeline->from_zero();
}

bool bounds_overlap(const Expectation& expected) {
  return std::ranges::count(expected.bounds, Figure::peak_concurrency, &Expectation::Bound::figure) > 0;
}

}  // namespace

CannotRunHere CannotRunHere::for_want_of_a_gpu(std::string_view reason) {
  CannotRunHere error(text("no GPU: {}", reason));
  error.has_no_gpu = true;
  return error;
}

CannotRunHere CannotRunHere::for_want_of_a_feature(std::string_view reason) {
  CannotRunHere error(text("not supported here: {}", reason));
  error.lacks_feature = true;
  return error;
}

std::string model_notice(const std::string& reason) {
  return text("streamjam: {}, so the engine is the model. Its figures are not measurements.\n", reason);
}

Runner::Runner(RunOptions options, Launcher launcher)
    : options_(std::move(options)), launcher_(std::move(launcher)) {
  // A child inherits its shared memory by number, which must not be that of a standard stream.
  fill_closed_standard_streams();
}

const GpuReport* Runner::gpu() {
  if (options_.engine == Engine::model || options_.explore) return nullptr;
  if (!gpu_report_) {
    gpu_report_ = find_gpu_in_child(launcher_, options_.device, options_.measures_free_memory);
    if (gpu_report_->limits_kernel_time)
      log::warn(
          "this GPU drives a display, so its driver ends any kernel that runs for more than a few seconds");
  }
  if (gpu_report_->status == GpuReport::Status::found) return &*gpu_report_;
  if (gpu_report_->status != GpuReport::Status::absent) throw CannotRunHere(gpu_report_->words.data());
  if (options_.engine) throw CannotRunHere::for_want_of_a_gpu(gpu_report_->words.data());
  return nullptr;
}

std::string Runner::reason_for_model() const {
  const bool took_model = !options_.engine && gpu_report_ && gpu_report_->status == GpuReport::Status::absent;
  return took_model ? gpu_report_->words.data() : "";
}

Job Runner::job_for(const Scenario& scenario, const Replay* replay) const {
  const auto profile = options_.profile.empty() ? scenario.profile() : options_.profile;
  Job job{.scenario = scenario,
          .profile = load_profile(profile.empty() ? std::string(default_profile) : profile),
          .device = options_.device,
          .pool = options_.pool,
          .log = options_.log,
          .spans_kept = options_.records_timeline ? spans_in_a_timeline : 0};
  for (const auto& [param, value] : options_.params) {
    if (scenario.has_param(param)) job.scenario.set_param(param, value);
  }
  for (const auto& [name, value] : options_.variables) job.scenario.set_variable(name, value);
  // A replay stores each variable in its canonical spelling, so do the same before comparing with one.
  for (const auto& [name, value] : job.scenario.environment(job.profile.device.sms))
    job.scenario.set_variable(name, value);
  if (replay != nullptr) replay->match(job.scenario);
  auto environment = job.scenario.environment(job.profile.device.sms);
  if (options_.inherits_variables) inherit_variables(environment);
  for (const auto& [name, value] : environment) job.scenario.set_variable(name, value);
  return job;
}

void Runner::adapt_to_engine(Job& job) {
  const GpuReport* found = gpu();
  if (found == nullptr) return;
  job.engine = Engine::cuda;
  job.profile = with_limits(job.profile, found->limits);
}

Result Runner::run(const Scenario& scenario, const Replay* replay) {
  return reading(scenario.file, [&] {
    Job job = job_for(scenario, replay);
    // Bad input is refused at once, and alike on every machine, before the search for a GPU.
    const bool invokes = check_input(job, replay, !options_.explore);

    WatchdogOptions watchdog = options_.watchdog;
    adapt_to_engine(job);
    const GpuReport* found = gpu();
    if (const auto reason = reason_for_model(); invokes && !reason.empty())
      throw CannotRunHere::for_want_of_a_gpu(reason +
                                             ", and the model would not call the scenario's functions");
    if (found != nullptr) {
      require_features(job, *found);
      const bool is_default_profile = options_.profile.empty() && scenario.profile().empty();
      watchdog.profile_fits = is_default_profile || job.profile.fits_gpu(found->words.data());
    }
    const Expectation expected =
        options_.expect ? Expectation{.verdict = *options_.expect}
                        : read_expectation(job.scenario, job.profile.name, job.profile.device.sms);
    if (options_.traces_functions || bounds_overlap(expected)) job.functions = Functions::traced;
    Result result = attempt(job, watchdog, expected, replay);
    if (found != nullptr) result.gpu = found->words.data();
    // The `streamjam` program has no functions to run.
    if (!invokes || options_.explore)
      result.rerun = command_for(options_, scenario, result, replay != nullptr ? replay->file() : "");
    advise_if_undecided(job, explore_options(), result);
    if (options_.shrinks) result.shrunk = shrink_finding(job, result.outcome.finding, explore_options());
    if (options_.verify_fixes) try_fixes(job, watchdog, result);
    return result;
  });
}

void Runner::try_fixes(const Job& job, const WatchdogOptions& watchdog, Result& result) const {
  for (const Fix& fix : result.outcome.finding.fixes) {
    if (!launcher_.is_interrupted()) result.fix_trials.push_back(try_fix(fix, job, watchdog));
  }
}

Result Runner::attempt(Job job, const WatchdogOptions& watchdog, const Expectation& expected,
                       const Replay* replay) const {
  const Plan plan = plan_of(job);
  Result result{.scenario = plan.name,
                .file = plan.file,
                .engine = job.engine,
                .profile = job.profile.name,
                .environment = plan.environment,
                .misspellings = likely_misspellings(plan),
                .expected = expected.verdict};
  if (options_.explore) {
    check(job.scenario, plan, explore_options(), result);
    result.outcome.interrupted =
        result.outcome.finding.verdict == Verdict::inconclusive && launcher_.is_interrupted();
    result.unmet = unmet_by(result.outcome, {expected.verdict, expected.causes, expected.error});
    return result;
  }
  const auto cues = replay != nullptr ? replay->cues_for(plan) : std::vector<Cue>();
  for (int heaviest = -1; result.tries < options_.tries && !result.outcome.interrupted; ++job.pool.seed) {
    Outcome outcome = run_in_child(launcher_, job, plan, watchdog, replay != nullptr ? &cues : nullptr);
    ++result.tries;
    start_timeline_at_zero(outcome);
    auto note = plan.runs_functions() ? explain_unseen_work(job, watchdog, explore_options(), outcome) : "";
    result.hung += is_hang(outcome.finding.verdict) ? 1 : 0;
    auto unmet = unmet_by(outcome, expected);
    auto uncounted = uncounted_in(outcome, plan);
    for (const Expectation::Bound& bound : expected.bounds) {
      if (std::ranges::count(uncounted, bound.figure) > 0)
        unmet.push_back(text("{} is bounded, but was not counted for the functions", name_of(bound.figure)));
    }
    if (const int weight = weight_of(outcome, unmet.empty()); weight > heaviest) {
      heaviest = weight;
      result.outcome = std::move(outcome);
      result.unmet = std::move(unmet);
      result.note = std::move(note);
      result.uncounted = std::move(uncounted);
      result.seed = job.pool.seed;
    }
  }
  return result;
}

ExploreOptions Runner::explore_options() const {
  ExploreOptions options = options_.explore.value_or(ExploreOptions());
  options.seed = options_.pool.seed;
  options.keep_going = [this, report = options.keep_going](const SearchProgress& progress) {
    return report(progress) && !launcher_.is_interrupted();
  };
  return options;
}

FixTrial Runner::try_fix(const Fix& fix, Job job, const WatchdogOptions& watchdog) const {
  using enum FixTrial::Status;
  if (!fix.amendment) return {fix.advice, not_tried, "it needs your own edit"};
  log::info("trying the fix: " + fix.advice);
  job.scenario = amended(job.scenario, *fix.amendment);
  try {
    const Result result = attempt(job, watchdog, {});
    const Finding& finding = result.outcome.finding;
    if (result.outcome.interrupted) return {fix.advice, not_tried, "interrupted"};
    if (result.passed())
      return {fix.advice, worked,
              result.tries <= 1 ? "completes" : text("completes in {} tries", result.tries)};
    if (finding.verdict == Verdict::inconclusive) return {fix.advice, not_decided, finding.reason};
    Words words{name_of(finding.verdict)};
    for (const Cause cause : finding.causes) words.push_back(name_of(cause));
    return {fix.advice, failed, join(words, ", ")};
  } catch (const InputError& error) {
    return {fix.advice, not_tried, error.what()};
  }
}

std::string Runner::replay_command(const Scenario& scenario, const Result& result,
                                   const std::string& file) const {
  RunOptions options = options_;
  options.explore.reset();
  return command_for(options, scenario, result, file);
}

}  // namespace streamjam
