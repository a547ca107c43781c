#include "host/bench/program_runner.hpp"

#include <fcntl.h>
#include <sys/wait.h>

#include <algorithm>
#include <cstring>
#include <fstream>

#include "common/text/format.hpp"
#include "host/bench/execution_builder.hpp"

namespace streamjam {
namespace {

namespace fs = std::filesystem;

/// Holds one run's output and timing files, and only this user can read it.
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

  [[nodiscard]] Descriptor create(const char* name) const {
    Descriptor file(
        open((path / name).c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, S_IRUSR | S_IWUSR));
    if (file.get() < 0)
      throw std::system_error(errno, std::generic_category(), "cannot write in " + path.string());
    return file;
  }

  /// At most its last `most` bytes, from the start of a line.
  [[nodiscard]] std::string read_end(const char* name, std::uintmax_t most) const {
    std::ifstream file(path / name, std::ios::binary);
    if (const auto size = fs::file_size(path / name); size > most)
      file.seekg(static_cast<std::streamoff>(size - most))
          .ignore(static_cast<std::streamsize>(most / 2), '\n');
    return {std::istreambuf_iterator<char>(file), {}};
  }

  fs::path path;
};

/// Each run reads a file from its start. A pipe or a terminal could serve only one run, so none gets it.
Descriptor open_input() {
  std::error_code error;
  return Descriptor(open(fs::is_regular_file("/proc/self/fd/0", error) ? "/proc/self/fd/0" : "/dev/null",
                         O_RDONLY | O_CLOEXEC));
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
  const std::array streams{open_input(), folder.create("output"), folder.create("errors")};
  ProgramOptions options = options_;
  options.trial = {.streams = {streams[0].get(), streams[1].get(), streams[2].get()},
                   .symbols = &symbols_,
                   .length = length_};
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
  run.output = folder.read_end("output", 16U << 20U);
  run.errors = folder.read_end("errors", 2000);
  for (const std::string& problem : run.watched.problems) note_gap(run, problem);
  return run;
}

}  // namespace streamjam
