#include "host/run/child.hpp"

#include <sys/prctl.h>
#include <unistd.h>

#include <csignal>
#include <cstring>

#include "common/journal/shared_memory.hpp"
#include "common/plan/compile.hpp"
#include "common/text/format.hpp"
#include "common/text/units.hpp"
#include "host/replay/watch_replay.hpp"
#include "host/run/child_process.hpp"

namespace streamjam {
namespace {

using namespace std::chrono_literals;

// A child's arguments are: its role, its parent's id, a number, and the descriptor to answer in.
constexpr std::string_view find_gpu_role = "--child-finds-gpu";
constexpr std::string_view run_role = "--child-runs-job";
constexpr std::size_t argument_count = 5;

std::vector<std::string> command_for(const Launcher& launcher, std::string_view role, int number,
                                     const SharedMemory& answer) {
  return {launcher.program, std::string(role), std::to_string(getpid()), std::to_string(number),
          std::to_string(answer.descriptor())};
}

void run_job(const SharedMemory& request, const SharedMemory& answer) {
  const Job job = read_job({reinterpret_cast<const char*>(request.bytes().data()), request.bytes().size()});
  log::configure(job.log);
  const Plan plan = compile(job.scenario, job.profile);
  const Journal journal(plan, answer.bytes());
  log::info(text("setting up the {} engine", name_of(job.engine)));
  run_pool(journal, driver_for(job, journal), job.pool);
}

}  // namespace

GpuReport find_gpu_in_child(const Launcher& launcher, int device) {
  constexpr Duration patience = 60s;
  const SharedMemory answer = SharedMemory::create(sizeof(GpuReport));
  ChildProcess child(command_for(launcher, find_gpu_role, device, answer), {answer.descriptor()}, {});
  std::optional<std::string> end;
  for (const auto give_up = Clock::now() + patience;
       !end && Clock::now() < give_up && !launcher.is_interrupted();) {
    end = child.wait_for(10ms);
  }
  GpuReport report;
  if (end) std::memcpy(&report, answer.bytes().data(), sizeof report);
  if (report.status != GpuReport::Status::unknown) return report;
  return GpuReport::of(
      GpuReport::Status::broken,
      "the NVIDIA driver does not work: the process that looked for a GPU " + end.value_or("gave no answer"));
}

Outcome run_in_child(const Launcher& launcher, const Job& job, const Plan& plan, const WatchOptions& options,
                     const std::vector<Cue>* cues) {
  const std::string document = write_job(job);
  const SharedMemory request = SharedMemory::create(document.size());
  std::memcpy(request.bytes().data(), document.data(), document.size());
  const SharedMemory memory = SharedMemory::create(Journal::bytes_for(plan));
  const Journal journal(plan, memory.bytes());

  if (cues != nullptr) close_gates(journal);
  Outcome outcome;
  Clock::time_point verdict_time;
  {
    ChildProcess child(command_for(launcher, run_role, request.descriptor(), memory),
                       {request.descriptor(), memory.descriptor()}, plan.environment);
    log::info(text("running {} in process {}, seed {}", plan.name, child.id(), job.pool.seed));
    const Subject subject{child.id(), [&] { return child.end(); }, launcher.is_interrupted};
    outcome =
        cues != nullptr ? watch_replay(journal, subject, options, *cues) : watch(journal, subject, options);
    verdict_time = Clock::now();
    // A child that has completed exits by itself, which lets a profiler in it write what it has.
    if (outcome.finding.verdict == Verdict::completes) child.wait_for(10s);
  }
  outcome.to_exit = Clock::now() - verdict_time;
  log::info(text("{}: {}; its process was gone {} later", plan.name, name_of(outcome.finding.verdict),
                 show_time(outcome.to_exit)));
  return outcome;
}

std::optional<int> serve_as_child(std::span<char*> arguments) {
  if (arguments.size() != argument_count || (arguments[1] != find_gpu_role && arguments[1] != run_role))
    return {};
  // The parent may have died before this request took effect.
  if (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != std::stoi(arguments[2])) return 1;
  prctl(PR_SET_NAME, "streamjam-run");
  const int number = std::stoi(arguments[3]);
  const SharedMemory answer(std::stoi(arguments[4]));
  if (arguments[1] == run_role) {
    run_job(SharedMemory(number), answer);
  } else {
    const GpuReport report = find_gpu(number);
    std::memcpy(answer.bytes().data(), &report, sizeof report);
  }
  return 0;
}

}  // namespace streamjam
