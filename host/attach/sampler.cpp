#include "host/attach/sampler.hpp"

#include <linux/futex.h>
#include <sys/syscall.h>

#include <algorithm>
#include <ranges>

#include "common/text/format.hpp"
#include "host/symbols/ownership.hpp"

namespace streamjam::watched {
namespace {

constexpr std::size_t words_before_futex = 4;

/// Whether the thread was made by the driver, and whether it runs anything else now, as it does in a
/// callback.
std::pair<bool, bool> role_of(const CallStack& stack) {
  bool is_drivers = false;
  for (const CodeAddress& frame : std::views::reverse(stack.frames)) {
    if (frame.module.empty() || kind_of_module(frame.module) == ModuleKind::c_library) continue;
    const std::string_view name = file_name(frame.module);
    if (!name.starts_with("libcuda.so") && !name.starts_with("libcudadebugger")) return {is_drivers, true};
    is_drivers = true;
  }
  return {is_drivers, false};
}

/// The outermost of the C library's frames at the top of the stack that has a name, without its underscores.
std::string c_function_in(const CallStack& stack, Symbols& symbols) {
  std::string name;
  for (const CodeAddress& frame : stack.frames) {
    if (!file_name(frame.module).starts_with("libc.so") && !file_name(frame.module).starts_with("libpthread"))
      break;
    if (const auto function = symbols.function_at(frame).function; !function.starts_with("0x"))
      name = function;
  }
  for (const std::string_view mark : {"_", "GI_"}) {
    while (name.starts_with(mark)) name.erase(0, mark.size());
  }
  return name.substr(std::min(name.find_first_not_of('_'), name.size()));
}

/// After a pause, a call with a timeout goes on under another number. Only these three kinds do.
long restarted_call(std::string_view function) {
  if (function.find("sleep") != std::string_view::npos) return SYS_clock_nanosleep;
  return function.find("poll") != std::string_view::npos ? SYS_ppoll : SYS_futex;
}

bool is_waiting_operation(std::uint64_t flags) {
  const int operation = static_cast<int>(flags) & FUTEX_CMD_MASK;
  return operation == FUTEX_WAIT || operation == FUTEX_WAIT_BITSET || operation == FUTEX_LOCK_PI;
}

WaitKind kind_of_call(long number) {
  if (number == SYS_wait4 || number == SYS_waitid) return WaitKind::process;
  if (number == SYS_nanosleep || number == SYS_clock_nanosleep) return WaitKind::sleep;
  return number == SYS_rt_sigsuspend || number == SYS_rt_sigtimedwait ? WaitKind::signal
                                                                      : WaitKind::input_output;
}

bool is_called_by_python(const Stack& stack) {
  const auto caller = std::ranges::find_if(
      stack, [](const StackFrame& frame) { return !file_name(frame.file).starts_with("libc.so"); });
  return caller != stack.end() && caller->is_python;
}

/// A condition variable's futex lies at no fixed place in it, so that gets no name.
void name_variable(const Observation::Wait& wait, const RemoteProcess& process, Observation& observation) {
  const CodeAddress variable = process.code_at(wait.object);
  if (variable.module.empty() || wait.kind == WaitKind::condition) return;
  if (auto name = process.symbols.variable_at(variable); !name.empty())
    observation.variables[wait.object] = std::move(name);
}

Id thread_with_own_id(std::int64_t id, const Observation& observation) {
  const auto found =
      std::ranges::find(observation.threads, static_cast<std::uint64_t>(id), &Observation::Thread::handle);
  return id > 0 && found != observation.threads.end() ? static_cast<Id>(found - observation.threads.begin())
                                                      : no_id;
}

void add_holder(std::int32_t owner, std::uint64_t lock, Observation& observation) {
  if (owner <= 0) return;
  Id holder = thread_with_own_id(owner, observation);
  if (holder == no_id) {
    holder = static_cast<Id>(observation.threads.size());
    observation.threads.push_back(
        {.handle = static_cast<std::uint64_t>(owner), .name = std::to_string(owner)});
  }
  auto& holds = observation.threads[holder].holds;
  if (std::ranges::count(holds, lock, &Observation::HeldLock::object) == 0) holds.push_back({lock});
}

}  // namespace

std::vector<Sampler::Sample> Sampler::take_samples(bool spares_sleepers) {
  // The pauses themselves make a few.
  constexpr std::int64_t many_sleeps = 8;
  const PausedThreads paused(process.id, spares_sleepers);
  auto python_frames = python.frames();
  holder_of_gil_ = python.holder_of_gil();
  std::vector<Sample> samples;
  for (const PausedThreads::Thread& thread : paused.threads) {
    const auto ids = numbers_in_status(thread.id, "NSpid");
    Sample& sample = samples.emplace_back(
        Sample{thread.id, ids.empty() ? thread.id : static_cast<pid_t>(ids.back()), thread.call});
    sample.stack = {.frames = unwinder_.frames_of(thread),
                    .python_frames = std::move(python_frames[sample.own_id])};
    if (const auto sleeps = numbers_in_status(thread.id, "voluntary_ctxt_switches"); !sleeps.empty()) {
      std::int64_t& earlier = sleeps_.try_emplace(thread.id, sleeps.front()).first->second;
      sample.has_been_busy = sleeps.front() - std::exchange(earlier, sleeps.front()) > many_sleeps;
    }
    if (thread.call)
      sample.around_futex = process.memory.read<decltype(sample.around_futex)>(
          thread.call->arguments[0] - (words_before_futex * sizeof(std::int32_t)));
  }
  return samples;
}

Observation Sampler::observe(bool spares_sleepers) {
  const auto samples = take_samples(spares_sleepers);
  Observation observation{.now = stamp_now()};
  for (const Sample& sample : samples) {
    const auto index = static_cast<Id>(observation.threads.size());
    const auto [is_drivers, runs_other_code] = role_of(sample.stack);
    observation.threads.push_back({.id = sample.id,
                                   .handle = static_cast<std::uint64_t>(sample.own_id),
                                   .name = name_of_thread(process.id, sample.id),
                                   .is_helper = is_drivers,
                                   .callback = is_drivers && runs_other_code ? Stamp{index} + 1 : 0,
                                   .seen_at = index});
    if (observation.threads.back().serves_program())
      observation.locations[index] = process.symbols.locate(sample.stack);
  }
  for (Id index = 0; index < samples.size(); ++index) {
    if (observation.threads[index].serves_program()) describe_wait(samples[index], index, observation);
  }
  return observation;
}

void Sampler::describe_wait(const Sample& sample, Id index, Observation& observation) const {
  const Stamp long_ago = Stamp{most_threads} + index + 1;
  Location& location = observation.locations[index];
  if (is_cuda_api_name(location.call)) {
    observation.threads[index].calls.push_back({.entered = long_ago, .site = index, .thread = index});
    return;
  }
  if (!sample.call) return;
  SystemCall call = *sample.call;
  const std::string function = c_function_in(sample.stack, process.symbols);
  if (call.number == SYS_restart_syscall) call.number = restarted_call(function);
  if (call.number == SYS_futex && !is_waiting_operation(call.arguments[1])) return;
  location.call = function;
  const WaitKind kind = kind_of_call(call.number);
  const bool has_subject = call.number == SYS_read || call.number == SYS_write || call.number == SYS_wait4;
  observation.threads[index].wait = {{.since = long_ago,
                                      .object = has_subject ? call.arguments[0] : ~std::uint64_t{0},
                                      .site = index,
                                      .kind = kind}};
  if (call.number == SYS_futex) describe_futex_wait(sample, call, index, observation);
  if (location.call.empty() || location.call == "syscall")
    location.call = call.number == SYS_futex ? "futex" : "a system call";
}

// glibc's own functions often leave no frame, so the futex's operation and value help to tell them apart.
void Sampler::describe_futex_wait(const Sample& sample, const SystemCall& call, Id index,
                                  Observation& observation) const {
  const auto [futex, flags, value, timeout, other, bits] = call.arguments;
  const int operation = static_cast<int>(flags) & FUTEX_CMD_MASK;
  const auto word = [&](std::ptrdiff_t bytes) {
    return sample.around_futex.at(words_before_futex + (bytes / 4));
  };
  const std::string function = observation.locations[index].call;
  const bool is_glibcs = function != "syscall" && !sample.stack.frames.empty() &&
                         kind_of_module(sample.stack.frames.front().module) == ModuleKind::c_library;
  const auto is_in = [&](std::string_view part) { return function.find(part) != std::string::npos; };
  Observation::Wait wait{
      {observation.threads[index].wait.since, futex, 0, index, WaitKind::futex, timeout != 0},
      no_id,
      process.is_shared(futex)};
  std::int32_t owner = 0;
  if (python.is_in_gil(futex)) {
    wait.kind = WaitKind::gil;
    wait.has_deadline = false;
    wait.holder = thread_with_own_id(holder_of_gil_, observation);
  } else if (is_in("rwlock")) {
    // Both of its futexes are in its second eight bytes.
    wait.object = (futex & ~std::uint64_t{7}) - 8;
    wait.kind = is_in("rdlock") ? WaitKind::read_lock : WaitKind::write_lock;
    owner = word(
        static_cast<std::ptrdiff_t>(wait.object + offsetof(pthread_rwlock_t, __data.__cur_writer) - futex));
  } else if (is_in("mutex") || is_in("mtx_") ||
             (is_in("cond") && (operation == FUTEX_WAIT || operation == FUTEX_LOCK_PI))) {
    wait.kind = WaitKind::mutex;
    // When the kernel refuses a cycle of mutexes that inherit priority, glibc sleeps on a zero of its own.
    if (word(0) != 0) owner = word(offsetof(pthread_mutex_t, __data.__owner));
  } else if (is_in("cond") || is_in("barrier")) {
    wait.kind = is_in("cond") ? WaitKind::condition : WaitKind::barrier;
  } else if (is_glibcs && (flags & FUTEX_PRIVATE_FLAG) == 0 &&
             thread_with_own_id(static_cast<std::int32_t>(value), observation) != no_id) {
    wait.kind = WaitKind::join;
    wait.object = static_cast<std::uint32_t>(value);
  } else if (is_glibcs && operation == FUTEX_WAIT_BITSET) {
    wait.kind =
        is_called_by_python(observation.locations[index].stack) ? WaitKind::python_lock : WaitKind::semaphore;
  }
  // A thread that wants the GIL wakes every few milliseconds.
  if (sample.has_been_busy && wait.kind != WaitKind::gil && !wait.has_deadline) wait = {};
  if (!wait.is_shared) add_holder(owner, wait.object, observation);
  name_variable(wait, process, observation);
  observation.threads[index].wait = wait;
}

}  // namespace streamjam::watched
