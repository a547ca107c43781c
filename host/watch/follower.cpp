#include "host/watch/follower.hpp"

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <thread>

#include "host/process/proc_files.hpp"

namespace streamjam::watched {
namespace {

using namespace std::chrono_literals;

constexpr Duration between_examinations = 50ms;
constexpr Duration between_questions = 250ms;
/// What a call may take before any stream is in use. To make a context is slow while others use the GPU.
constexpr Duration longest_start_of_cuda = 30s;
/// Sampling and diagnosis each use at most 1/N of a CPU core, where N is this number.
constexpr Stamp diagnosis_share = 10;

Stamp operator+(Stamp stamp, Duration time) {
  return stamp + static_cast<Stamp>(time.count());
}

/// How long a hang must be seen unchanged. One observation may be torn, and a slow call looks blocked.
Duration time_to_stand(const Hang& hang, Duration timeout) {
  if (hang.kind == Hang::Kind::cycle) return hang.is_inferred ? 400ms : 140ms;
  if (hang.waits.empty()) return timeout;
  return hang.is_inferred ? between_examinations : Duration::zero();
}

}  // namespace

Follower::Follower(pid_t process, int descriptor, const ProgramOptions& options, Symbols& symbols,
                   KernelTools& tools)
    : options_(options),
      observer_(process, descriptor, symbols),
      report_{.program = std::string(observer_.reader.text_at(observer_.reader.trace().program)),
              .process = process,
              .profile = options.profile.name},
      rules_(options.profile, report_.environment),
      lookout_(process, tools, options.timeout) {}

void Follower::add_gpu_trace(int descriptor) {
  observer_.reader.add_gpu_trace(descriptor);
  report_.has_started_cuda = true;
  report_.rank = observer_.reader.text_at(observer_.reader.gpu_trace()->rank);
  report_.environment = observer_.reader.environment();
  rules_ = Rules(options_.profile, report_.environment);
}

Follower::News Follower::look() {
  observer_.reader.drain_into(history_, options_.most_events);
  if (is_being_looked_at() && state_of_process(report_.process).is_alive) {
    last_sample_ = stamp_now();
    return News::none;
  }
  if (uses_cuda()) sample_waits(observer_.glance());
  const Stamp began = stamp_now();
  if (began < next_examination_) return News::none;
  const News news = examine();
  const Stamp cost = news == News::none ? stamp_now() - began : 0;
  // However costly it is, a suspicion is followed up soon.
  next_examination_ =
      began + std::max(between_examinations, Duration(cost * (suspected_ ? 1 : diagnosis_share)));
  return news;
}

void Follower::note_end() {
  if (!std::exchange(has_ended_, true)) ended_during_look_ = lookout_.has_just_attached();
  observer_.note_end();
}

void Follower::ask_cuda(Duration patience) {
  GpuTrace* gpu = observer_.reader.gpu_trace();
  if (gpu == nullptr) return;
  const Stamp asked = stamp_now();
  ++std::atomic_ref(gpu->questions);
  syscall(SYS_futex, &gpu->questions, FUTEX_WAKE, 1);
  while (!has_ended_ && load(gpu->asked) < asked && stamp_now() < asked + patience)
    std::this_thread::sleep_for(50us);
  learn_gpu();
}

void Follower::learn_gpu() {
  const GpuTrace& gpu = *observer_.reader.gpu_trace();
  const auto name = observer_.reader.text_at(load(gpu.gpu));
  if (name.empty() || !report_.gpu.empty()) return;
  report_.gpu = name;
  if (const DeviceLimits limits = gpu.limits; limits.sms > 0 && limits.threads_per_sm > 0)
    rules_ = Rules(with_limits(options_.profile, limits), report_.environment);
}

void Follower::sample_waits(const Observation& glance) {
  if (glance.now < next_sample_) return;
  const Duration since_last(glance.now - std::exchange(last_sample_, glance.now));
  if (!LostTime::has_slow_call(glance) || !LostTime::may_show_loss(observer_.observe(), rules_)) return;
  ask_cuda(2ms);
  const Stamp began = stamp_now();
  lost_time_.sample(observer_.observe(), rules_, since_last);
  next_sample_ = began + ((stamp_now() - began) * diagnosis_share);
}

Follower::News Follower::examine() {
  const ProcessState state = state_of_process(report_.process);
  note_limits();
  if (!state.is_alive || state.started != started_.value_or(state.started)) {
    note_end();
    return News::ended;
  }
  started_ = state.started;
  if (state.is_stopped) {
    restart_clock();
    return News::none;
  }
  // Often enough that a kernel is seen to end, so that it is not blamed later.
  if (stamp_now() >= next_question_) {
    ask_cuda({});
    next_question_ = stamp_now() + between_questions;
  }
  last_examined_ = observer_.examine();
  // A dump has ended the context, so what the process does now means nothing.
  if (lookout_.has_dumped()) return News::none;
  if (has_cleared(last_examined_))
    return report_.finding.verdict == Verdict::error ? News::none : News::cleared;
  const Observation observation = without_suppressed(last_examined_);
  const auto hang = find_hang(observation);
  if (!hang) {
    suspected_.reset();
    prepare_for_stall(observation);
    return tells_gpu_error() ? News::had_gpu_error : News::none;
  }
  if (hang->finding.ends_at_kernel && lookout_.is_resting()) return News::none;
  return has_stood_still(*hang, observation) && confirm(*hang) ? News::hung : News::none;
}

Observation Follower::without_suppressed(Observation observation) const {
  for (auto& thread : observation.threads) {
    const Stamp since = thread.waiting_since(observation.now);
    if (!suppressed_.contains(since)) continue;
    thread.wait = {{.since = since, .site = thread.site(observation.now), .kind = WaitKind::sleep}};
    thread.calls.clear();
  }
  return observation;
}

/// A stall may turn out to be a deadlock, but a deadlock is the last word.
std::optional<Hang> Follower::find_hang(const Observation& observation) const {
  if (hang_ && hang_->finding.verdict == Verdict::deadlock) return std::nullopt;
  auto hang = find_cycle(observation, rules_);
  if (hang && hang_ && hang_->kind == Hang::Kind::abandoned_lock && hang->waits == hang_->waits)
    return std::nullopt;
  if (!hang && !hang_ && observation.now >= running_since_ + options_.timeout)
    hang = find_stall(observation, rules_, observation.now - static_cast<Stamp>(options_.timeout.count()));
  const auto is_suppressed = [&](Stamp since) { return suppressed_.contains(since); };
  return hang && std::ranges::none_of(hang->waits, is_suppressed) ? hang : std::nullopt;
}

bool Follower::has_stood_still(const Hang& hang, const Observation& observation) {
  if (hang.waits != suspected_) {
    suspected_ = hang.waits;
    suspected_since_ = observation.now;
  }
  Duration time = time_to_stand(hang, options_.timeout);
  if (hang.kind == Hang::Kind::blocked_call && hang.finding.cycle.empty()) {
    if (options_.trial) time = std::max(time, options_.trial->patience - options_.timeout);
    if (observation.streams.empty()) time = std::max(time, longest_start_of_cuda - options_.timeout);
  }
  if (observation.now < std::max(suspected_since_, running_since_) + time) return false;
  // A thread that has been woken, and has yet to get a core, is still in its wait in the trace.
  return std::ranges::none_of(hang.threads, [&](Id index) {
    const Observation::Thread& thread = observation.threads[index];
    return thread.is_waiting(observation.now) && thread.wait.kind != WaitKind::spin_lock &&
           scheduling_of(report_.process, thread.id).wants_cpu;
  });
}

bool Follower::confirm(const Hang& suspected) {
  ask_cuda(20ms);
  const auto is_the_same = [&](const std::optional<Hang>& hang) {
    return hang && hang->waits == suspected.waits;
  };
  if (!is_the_same(find_hang(without_suppressed(observer_.examine())))) return false;
  observer_.ask_for_stacks(false);
  Observation observation = without_suppressed(observer_.observe_in_full());
  auto hang = find_hang(observation);
  if (!hang || !is_the_same(hang) || suppress(*hang, observation) || !see_kernels(*hang, observation))
    return false;
  suspected_.reset();
  declare(std::move(*hang), std::move(observation));
  return true;
}

/// From then on a suppressed wait counts as one that may end, so other hangs are still found.
bool Follower::suppress(const Hang& hang, const Observation& observation) {
  const auto kind = name_of(hang.finding.verdict);
  const auto before = suppressed_.size();
  for (const Id index : hang.threads) {
    const Observation::Thread& thread = observation.threads[index];
    if (options_.suppressions.covers(kind, observation.location_of(thread.site(observation.now)).stack))
      suppressed_.insert(thread.waiting_since(observation.now));
  }
  const auto is_covered = [&](const Edge& edge) {
    return options_.suppressions.covers(kind, Stack{{edge.function, edge.file, edge.line}, {edge.waiter}});
  };
  if (suppressed_.size() == before && std::ranges::any_of(hang.finding.cycle, is_covered))
    suppressed_.insert(hang.waits.begin(), hang.waits.end());
  report_.suppressed += suppressed_.size() > before ? 1 : 0;
  return suppressed_.size() > before;
}

bool Follower::has_cleared(const Observation& observation) {
  if (!hang_ || still_stands(*hang_, observation)) return false;
  if (report_.finding.verdict != Verdict::error) report_.cleared_after = Duration(stamp_now() - hang_began_);
  hang_.reset();
  return true;
}

}  // namespace streamjam::watched
