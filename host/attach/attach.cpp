#include "host/attach/attach.hpp"

#include <sys/syscall.h>

#include <algorithm>
#include <fstream>
#include <set>
#include <thread>

#include "common/input/input_error.hpp"
#include "common/text/format.hpp"
#include "common/text/units.hpp"
#include "common/watch/link.hpp"
#include "common/watch/preload.hpp"
#include "host/analysis/program/completion.hpp"
#include "host/analysis/program/hangs.hpp"
#include "host/attach/sampler.hpp"
#include "host/kernels/debugger.hpp"
#include "host/process/ptrace_access.hpp"
#include "host/trace/thread_names.hpp"

namespace streamjam {
namespace {

using namespace watched;
using namespace std::chrono_literals;

/// The variables with which the process started.
std::map<std::string, std::string> variables_of(pid_t process) {
  std::map<std::string, std::string> variables;
  std::ifstream entries(text("/proc/{}/environ", process));
  for (std::string entry; std::getline(entries, entry, '\0');)
    variables[entry.substr(0, entry.find('='))] = entry.substr(entry.find('=') + 1);
  return variables;
}

bool is_in_cuda(const Observation::Thread& thread) {
  return !thread.calls.empty();
}

/// The call of a thread that may be waiting for room in a queue, or else an empty name. Such a call spins,
/// whereas one that wants a lock of the driver's sleeps. A copy is more likely to be waiting for its data.
std::string call_that_may_want_room(const Observation& observation, pid_t process) {
  for (const Observation::Thread& thread : observation.threads) {
    if (!is_in_cuda(thread)) continue;
    const std::string& call = observation.location_of(thread.seen_at).call;
    const auto is_in_name = [&](std::string_view part) { return call.find(part) != std::string::npos; };
    const auto system_call = system_call_of(process, thread.id);
    if (std::ranges::any_of(std::array{"Launch", "Memset", "EventRecord", "WaitEvent"}, is_in_name) &&
        (!system_call || system_call->number != SYS_futex))
      return call;
  }
  return "";
}

/// A thread that was elsewhere in any earlier observation is not stuck. `movers` has the ids of those so far.
void keep_lasting_waits(Observation& later, const Observation& earlier, std::set<pid_t>& movers) {
  const auto place_of = [](const Observation::Thread& thread, const Observation& observation) {
    const Location& at = observation.location_of(thread.seen_at);
    return std::tuple{is_in_cuda(thread) ? at.call : "", at.file, at.line};
  };
  for (Observation::Thread& thread : later.threads) {
    const auto before = std::ranges::find(earlier.threads, thread.id, &Observation::Thread::id);
    if (before == earlier.threads.end() || place_of(*before, earlier) != place_of(thread, later))
      movers.insert(thread.id);
    const bool is_outside = thread.wait.has_deadline || row_of(thread.wait.kind).ender == Ender::outside;
    if (movers.contains(thread.id)) thread.callback = 0;
    if (is_outside || !movers.contains(thread.id)) continue;
    thread.calls.clear();
    thread.wait = {};
  }
}

/// Gives each callback and kernel a stream of its own, and takes it that each CUDA call waits for them all.
void add_gpu_work(Observation& observation, const std::vector<RunningKernel>& kernels) {
  const auto add_work = [&](Entry work) {
    work.returned = work.entered;
    work.stream = static_cast<Id>(observation.streams.size());
    work.is_work = true;
    observation.streams.push_back(
        {{.kind = StreamKind::non_blocking, .callback_started = work.entered}, {work}});
  };
  for (Id index = 0; index < observation.threads.size(); ++index) {
    Observation::Thread& thread = observation.threads[index];
    if (is_in_cuda(thread)) thread.calls.front().call = Call::device_sync;
    if (thread.callback == 0) continue;
    add_work({.entered = thread.callback,
              .object = index,
              .thread = 0,
              .call = Call::host_function,
              .kind = WorkKind::callback});
    const Stack& stack = observation.location_of(thread.seen_at).stack;
    if (std::ranges::none_of(stack, [](const StackFrame& frame) { return frame.is_users && frame.line > 0; }))
      observation.host_functions[index] = {.function = text("in thread {}", thread.id), .is_users = true};
  }
  std::vector<Observation::Running> running;
  for (const RunningKernel& kernel : kernels) {
    const auto number = static_cast<Id>(running.size());
    const Stamp entered = observation.threads.size() + number + 1;
    observation.kernels[number] = {kernel.name};
    add_work({.entered = entered, .kernel = number, .thread = 0, .call = Call::launch});
    running.push_back({kernel, entered});
  }
  observation.running = std::move(running);
}

class Explainer {
 public:
  Explainer(pid_t process, const ProgramOptions& options)
      : options_(options), sampler_(process, symbols_), debugger_(Debugger::find(options.debugger)) {
    report_ = {.program = name_of_thread(process, process),
               .process = process,
               .has_history = false,
               .profile = options.profile.name};
    report_.unread_python = sampler_.python.unread_version;
    const auto variables = variables_of(process);
    for (const char* name : rank_variables) {
      if (report_.rank.empty() && variables.contains(name)) report_.rank = variables.at(name);
    }
    if (variables.contains(injection_variable) && !variables.contains(link_variable))
      debugger_.obstacle =
          text("start it without the tool in {}, which shuts cuda-gdb out", injection_variable);
  }

  ProcessReport explain() {
    const auto began = Clock::now();
    const bool looks_at_gpu = sampler_.process.has_module("libcuda.so");
    const auto will_attach = [&] { return looks_at_gpu && debugger_.obstacle.empty(); };
    const bool is_stopped = state_of_process(report_.process).is_stopped;
    Observation observation = sampler_.observe(true);
    if (will_attach()) keep_debugger_from_full_queue(observation);
    // The debugger cuts system calls short anyway, and its threads are known only by their stacks.
    const bool spares_sleepers = !will_attach();
    const GpuView first = looks_at_gpu ? look_at_gpu() : GpuView();
    // The debugger makes some threads start and end.
    if (looks_at_gpu) observation = sampler_.observe(spares_sleepers);
    constexpr int samples = 8;
    const auto start = Clock::now();
    std::set<pid_t> movers;
    for (int sample = 1; sample <= samples; ++sample) {
      std::this_thread::sleep_until(start + (options_.timeout * sample / samples));
      Observation later = sampler_.observe(spares_sleepers);
      keep_lasting_waits(later, observation, movers);
      observation = std::move(later);
    }
    if (observation.threads.empty()) throw InputError(text("process {} has ended", report_.process));
    report_.kernel_view = first.kernels.empty() ? first : look_at_gpu();
    tell_threads_apart(observation, report_.program, report_.process, false);
    diagnose(observation, first);
    if (is_stopped && !is_hang(report_.finding.verdict))
      report_.finding.reason = report_.problem = "it is stopped";
    report_.to_verdict = Clock::now() - began;
    return report_;
  }

  /// The process's memory is read through one of its threads. If that has ended, the report may lack much.
  [[nodiscard]] bool has_lost_its_thread() const {
    return std::ranges::count(threads_of(report_.process), sampler_.process.memory.process) == 0;
  }

 private:
  /// An attach would then wait for a lock that the launch holds, and can leave the process stuck for good.
  void keep_debugger_from_full_queue(const Observation& earlier) {
    const pid_t process = report_.process;
    if (!options_.debugger.empty() || call_that_may_want_room(earlier, process).empty() ||
        variables_of(process)["CUDA_LAUNCH_BLOCKING"] == "1")
      return;
    std::this_thread::sleep_for(50ms);
    if (const auto call = call_that_may_want_room(sampler_.observe(true), process); !call.empty())
      debugger_.obstacle = text(
          "{} may be waiting for room in a full queue, and an attach could then leave the process stuck for "
          "good; to take that risk, give '--debugger cuda-gdb'",
          call);
  }

  [[nodiscard]] GpuView look_at_gpu() const { return DebuggerLook(debugger_, report_.process).wait(); }

  void diagnose(Observation& observation, const GpuView& first) {
    std::vector<RunningKernel> lasting = report_.kernel_view.kernels;
    const auto ended = std::erase_if(lasting, [&](const RunningKernel& kernel) {
      return std::ranges::count(first.kernels, kernel.grid, &RunningKernel::grid) == 0;
    });
    const bool is_gpu_moving =
        report_.kernel_view.obstacle.empty() && (ended > 0 || lasting.size() < first.kernels.size());
    add_gpu_work(observation, lasting);
    const Rules rules(options_.profile, report_.environment);
    auto hang = find_cycle(observation, rules);
    if (!hang && !is_gpu_moving) hang = find_stall(observation, rules, observation.now - least_wait.count());
    if (hang && hang->kind == Hang::Kind::blocked_call && hang->finding.cycle.empty()) {
      report_.problem = "a thread was in the same CUDA call at each sample, which may be one call or many";
      hang.reset();
    }
    const auto reason =
        report_.problem.empty() ? "no hang was seen in " + show_time(options_.timeout) : report_.problem;
    report_.finding = hang ? hang->finding : Finding{.verdict = Verdict::inconclusive, .reason = reason};
    Finding& finding = report_.finding;
    if (hang) finding.reason = reason_of(*hang, options_.timeout);
    for (Edge& edge : finding.cycle) {
      const auto is_waiter = [&](const auto& thread) {
        return is_in_cuda(thread) && edge.waiter == "thread " + thread.name;
      };
      if (std::ranges::any_of(observation.threads, is_waiter)) edge.observed = false;
      if (edge.because.ends_with("ended while holding it"))
        edge.because += ", or held it when this process was forked";
    }
    for (NamedKernel& kernel : finding.kernels) kernel.is_meant_to_end = false;
    complete(report_, observation, rules);
    if (finding.pending) finding.pending->streams.clear();
    finding.earlier.clear();
  }

  const ProgramOptions& options_;
  Symbols symbols_;
  Sampler sampler_;
  Debugger debugger_;
  ProcessReport report_;
};

}  // namespace

Watched explain_process(pid_t process, const ProgramOptions& options) try {
  if (!state_of_process(process).is_alive) throw InputError(text("there is no process {}", process));
  if (const auto owner = numbers_in_status(process, "Tgid"); !owner.empty() && owner.front() != process)
    throw InputError(text("{} is a thread of process {}: give that number", process, owner.front()));
  if (mappings_of(process).empty()) throw std::system_error(EPERM, std::generic_category());
  for (int tries_left = 2;; --tries_left) {
    Explainer explainer(process, options);
    ProcessReport report = explainer.explain();
    if (tries_left == 0 || !explainer.has_lost_its_thread() || !state_of_process(process).is_alive)
      return {.processes = {std::move(report)}, .followed = 1};
  }
} catch (const std::system_error&) {
  return {.problems = {text("cannot read process {}, since {}", process, why_not_traced(process))}};
}

}  // namespace streamjam
