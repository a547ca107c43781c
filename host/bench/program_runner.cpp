#include "host/bench/program_runner.hpp"

#include <sys/wait.h>

#include <algorithm>
#include <cstring>

#include "common/text/format.hpp"
#include "host/bench/execution_builder.hpp"
#include "host/watch/trial_streams.hpp"

namespace streamjam {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t most_output = 16U << 20U;
constexpr std::size_t most_errors = 2000;

/// Holds one run's timing files, and only this user can read it.
class RunFolder {
 public:
  RunFolder() {
    std::string pattern = fs::absolute(fs::temp_directory_path()) / "streamjam-bench-XXXXXX";
    if (mkdtemp(pattern.data()) == nullptr)
      throw std::system_error(errno, std::generic_category(), "cannot make " + pattern);
    path = pattern;
  }
  RunFolder(const RunFolder&) = delete;
  RunFolder& operator=(const RunFolder&) = delete;
  ~RunFolder() {
    std::error_code ignored;
    fs::remove_all(path, ignored);
  }

  fs::path path;
};

/// The end of a stream may begin in the middle of a line.
std::string whole_lines(std::string tail, std::size_t most) {
  return tail.size() < most ? tail : tail.erase(0, tail.find('\n') + 1);
}

void note_gap(ProgramRun& run, std::string gap) {
  if (std::ranges::count(run.gaps, gap) == 0) run.gaps.push_back(std::move(gap));
}

void note_gaps(ProgramRun& run, const watched::History& history, const ProcessTiming& timing) {
  if (!timing.problem.empty()) note_gap(run, "the GPU's work was not timed: " + timing.problem);
  if (timing.dropped > 0) note_gap(run, text("CUPTI dropped {} records", timing.dropped));
  if (history.lost > 0)
    note_gap(run, text("{} calls and waits were lost, since they were not read in time", history.lost));
  if (history.dropped > 0)
    note_gap(run, text("only the last {} calls and waits were kept", history.events.size()));
}

/// A process that was killed has not written the times of its last work.
void drop_untimed_end(blame::Execution& execution) {
  auto work = execution.work.begin();
  for (Index index = 0; index < execution.steps.size(); ++index) {
    const bool is_timed = work != execution.work.end() && work->step == index;
    if (execution.steps[index].launches() && !is_timed && work != execution.work.begin()) {
      execution.steps.resize(index);
      execution.work.erase(work, execution.work.end());
      return;
    }
    while (work != execution.work.end() && work->step == index) ++work;
  }
}

}  // namespace

bool ProgramRun::has_hung() const {
  return std::ranges::any_of(watched.processes, [](const ProcessReport& report) {
    return is_hang(report.finding.verdict) && !report.cleared_after;
  });
}

std::string ProgramRun::failure() const {
  if (has_hung()) return "hung";
  const int status = watched.status.value_or(0);
  if (WIFSIGNALED(status))
    return text("was ended by SIG{}", sigabbrev_np(WTERMSIG(status)) != nullptr
                                          ? sigabbrev_np(WTERMSIG(status))
                                          : std::to_string(WTERMSIG(status)));
  if (status != 0) return text("exited with status {}", WEXITSTATUS(status));
  const auto has_error = [](const ProcessReport& report) { return report.finding.verdict == Verdict::error; };
  return std::ranges::any_of(watched.processes, has_error) ? "had an error" : "";
}

ProgramRunner::ProgramRunner(ProgramOptions options, std::optional<Duration> length)
    : options_(std::move(options)), length_(length) {
  options_.kills = true;
  options_.must_attach = true;
  options_.most_events = 5'000'000;
}

ProgramRun ProgramRunner::run(const Variation& variation, Detail detail) {
  const bool is_traced = detail == Detail::traced;
  const RunFolder folder;
  const TrialStreams streams(true);
  ProgramOptions options = options_;
  options.trial = {.streams = streams.descriptors(), .symbols = &symbols_, .length = length_};
  options.history = is_traced ? watched::HistoryDetail::blocked : watched::HistoryDetail::calls;
  options.variables.insert(variation.variables.begin(), variation.variables.end());
  options.variables[watched::remapping_variable] = to_string(variation.remapping);
  if (is_traced) {
    options.variables[watched::timing_variable] = folder.path;
    if (length_) options.variables[watched::early_timing_variable] = "1";
    // With a subscriber to CUPTI, cuda-gdb sees no kernel and does not return.
    options.debugger = "none";
  }

  ProgramRun run;
  ExecutionBuilder builder(is_traced);
  const auto began = Clock::now();
  Duration reading{};
  const auto on_history = [&](watched::History& history, watched::Observer& observer,
                              const ProcessReport& report) {
    const watched::GpuTrace* gpu = observer.reader.gpu_trace();
    if (gpu == nullptr) return;
    const auto start = Clock::now();
    const bool has_limits = gpu->limits.sms > 0 && gpu->limits.threads_per_sm > 0;
    const Rules rules(has_limits ? with_limits(options.profile, gpu->limits) : options.profile,
                      report.environment);
    if (run.gpu.empty()) run.rules = rules;
    if (run.gpu.empty()) run.gpu = observer.reader.text_at(gpu->gpu);
    const ProcessTiming timing = read_timing(folder.path / std::to_string(report.process));
    note_gaps(run, history, timing);
    builder.add_process(history, observer, timing, rules.profile().device);
    reading += Clock::now() - start;
  };
  const auto ignore = [](const auto&...) {};
  run.watched = watch_program(options, {.on_news = ignore,
                                        .on_pause = ignore,
                                        .on_state = ignore,
                                        .on_notice = ignore,
                                        .on_history = on_history});
  run.elapsed = Clock::now() - began - reading;
  run.execution = std::move(builder).finish();
  if (is_traced && run.watched.was_killed) drop_untimed_end(run.execution);
  run.output = whole_lines(streams.output(most_output), most_output);
  run.errors = whole_lines(streams.errors(most_errors), most_errors);
  for (const std::string& problem : run.watched.problems) note_gap(run, problem);
  return run;
}

}  // namespace streamjam
