#include "host/watch/follower.hpp"

#include <sys/wait.h>

#include <algorithm>
#include <csignal>
#include <thread>

#include "common/text/format.hpp"
#include "common/text/units.hpp"
#include "host/process/child_process.hpp"
#include "host/process/proc_files.hpp"
#include "host/analysis/program/warnings.hpp"

namespace streamjam::watched {
namespace {

using namespace std::chrono_literals;

constexpr Duration between_examinations = 50ms;
constexpr Duration between_questions = 250ms;
/// Sampling and diagnosis each use at most 1/N of a CPU core, where N is this number.
constexpr Stamp diagnosis_share = 10;

Stamp operator+(Stamp stamp, Duration time) {
  return stamp + static_cast<Stamp>(time.count());
}

bool has_waited_since(const Observation& observation, Stamp before) {
  const auto is_old = [&](const auto& stream) {
    return !stream.work.empty() && stream.work.front().returned <= before;
  };
  const auto is_blocked = [&](const auto& thread) {
    const Entry* call = thread.open_call(observation.now);
    return call != nullptr && call->entered <= before;
  };
  return std::ranges::any_of(observation.streams, is_old) ||
         std::ranges::any_of(observation.threads, is_blocked);
}

}  // namespace

Follower::Follower(Listener::Arrival arrival, Profile profile, Duration timeout)
    : link_(std::move(arrival.link)),
      reader_(arrival.journal),
      profile_(std::move(profile)),
      timeout_(timeout),
      report_{.program = std::string(reader_.text_at(reader_.trace().program)),
              .process = reader_.trace().process,
              .profile = profile_.name,
              .environment = reader_.environment(),
              .problem = std::string(reader_.text_at(reader_.trace().problem)),
              .is_followed = reader_.trace().is_followed},
      rules_(profile_, report_.environment) {}

Follower::News Follower::look() {
  if (!report_.is_followed) return News::none;
  const Observation glance = reader_.glance();

  sample_waits(glance);
  News news = News::none;
  if (const Stamp began = stamp_now(); began >= next_examination_) {
    news = examine(glance);
    const Stamp cost = news == News::none ? stamp_now() - began : 0;
    next_examination_ = began + std::max(between_examinations, Duration(cost * diagnosis_share));
  }

  return news;
}

void Follower::ask_cuda(Duration patience) {
  const Stamp asked = stamp_now();
  link_.request_answers();
  while (load(reader_.gpu_trace().asked) < asked && stamp_now() < asked + patience)
    std::this_thread::sleep_for(50us);
  learn_gpu();
}

void Follower::learn_gpu() {
  const auto name = reader_.text_at(load(reader_.gpu_trace().gpu));
  if (name.empty() || !report_.gpu.empty()) return;
  report_.gpu = name;
  if (const DeviceLimits limits = reader_.gpu_trace().limits; limits.sms > 0 && limits.threads_per_sm > 0)
    rules_ = Rules(with_limits(profile_, limits), report_.environment);
}

void Follower::sample_waits(const Observation& glance) {
  if (glance.now < next_sample_) return;
  const Duration since_last(glance.now - std::exchange(last_sample_, glance.now));
  if (!LostTime::has_slow_call(glance) || !LostTime::may_show_loss(reader_.observe(), rules_)) return;
  ask_cuda(2ms);
  const Stamp began = stamp_now();
  lost_time_.sample(reader_.observe(), rules_, since_last);
  next_sample_ = began + ((stamp_now() - began) * diagnosis_share);
}

Follower::News Follower::examine(const Observation& glance) {
  if (is_stopped(report_.process)) {
    restart_clock();
    return News::none;
  }
  // Often enough that a kernel is seen to end, so that it is not blamed later.
  if (glance.now >= next_question_) {
    link_.request_answers();
    next_question_ = glance.now + between_questions;
  }
  if (has_cleared()) return News::cleared;
  if (hang_ && hang_->finding.verdict == Verdict::deadlock) return News::none;
  return confirm_cycle(glance) || (!hang_ && find_stall()) ? News::hung : News::none;
}

/// Only a mutex can close a cycle, since no other wait of the program's own is seen.
bool Follower::confirm_cycle(const Observation& glance) {
  const auto waits_for_mutex = [](const auto& thread) { return thread.mutex.since != 0; };
  const auto cycle = std::ranges::any_of(glance.threads, waits_for_mutex)
                         ? find_cycle(reader_.observe(), rules_)
                         : std::nullopt;
  if (!cycle || cycle->waits != suspected_cycle_) {
    suspected_cycle_ = cycle ? cycle->waits : std::vector<Stamp>();
    suspected_since_ = glance.now;
    return false;
  }
  // A waiter looks at its mutex's owner every 50 ms, and a slow call looks blocked.
  if (glance.now < std::max(suspected_since_, running_since_) + (cycle->is_inferred ? 400ms : 140ms))
    return false;
  ask_cuda(20ms);
  Observation observation = reader_.observe_in_full();
  auto confirmed = find_cycle(observation, rules_);
  if (!confirmed || confirmed->waits != suspected_cycle_) return false;
  declare(std::move(*confirmed), std::move(observation));
  return true;
}

bool Follower::find_stall() {
  const Stamp now = stamp_now();
  if (now < running_since_ + timeout_) return false;
  const Stamp before = now - static_cast<Stamp>(timeout_.count());
  if (!has_waited_since(reader_.observe(), before)) return false;
  ask_cuda(20ms);
  if (!watched::find_stall(reader_.observe(), rules_, before)) return false;
  Observation observation = reader_.observe_in_full();
  auto stall = watched::find_stall(observation, rules_, before);
  if (!stall) return false;
  stall->finding.reason =
      text("{} for {}", stall->is_of_work ? "work has been held up" : "a call has been blocked",
           show_time(timeout_));
  declare(std::move(*stall), std::move(observation));
  return true;
}

void Follower::declare(Hang hang, Observation observation) {
  report_.finding = hang.finding;
  report_.to_verdict = Duration(stamp_now() - std::ranges::max(hang.waits));
  report_.cleared_after.reset();
  hang_ = std::move(hang);
  at_hang_ = std::move(observation);
}

ProcessReport Follower::present_state() {
  ask_cuda(20ms);
  ProcessReport state = report_;
  state.finding = {.verdict = Verdict::inconclusive,
                   .reason = "still running",
                   .pending = pending_in(reader_.observe_in_full(), rules_)};
  state.cleared_after.reset();
  return state;
}

bool Follower::has_cleared() {
  if (!hang_ || still_stands(*hang_, reader_.observe())) return false;
  report_.cleared_after = Duration(stamp_now() - std::ranges::max(hang_->waits));
  hang_.reset();
  return true;
}

Finding Follower::describe_end(int status) {
  if (!report_.is_followed) return {.verdict = Verdict::inconclusive, .reason = "not watched"};
  // It is normal for Python's worker processes to end without calling exit().
  const bool is_idle = !has_waited_since(reader_.observe(), stamp_now());
  if (!WIFSIGNALED(status) && (load(reader_.trace().exited) != 0 || (is_idle && has_ended()))) return {};
  Finding finding{.verdict = Verdict::inconclusive, .pending = pending_in(reader_.observe_in_full(), rules_)};
  constexpr std::array faults{SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT};
  if (!WIFSIGNALED(status)) {
    finding.reason = has_ended() ? "ended abruptly" : "still running when the watch ended";
  } else if (std::ranges::count(faults, WTERMSIG(status)) == 0) {
    finding.reason = "it " + end_in_words(status);
  } else {
    finding.verdict = Verdict::error;
    finding.failure = Failure{.name = "crash", .message = end_in_words(status)};
  }
  return finding;
}

void Follower::conclude(int status) {
  learn_gpu();
  report_.problem = reader_.text_at(load(reader_.trace().problem));
  report_.warnings = collect_warnings(reader_, lost_time_, rules_);
  if (hang_ && !has_cleared()) return;
  // A hang that cleared says more than a normal end.
  Finding end = describe_end(status);
  if (at_hang_ && end.verdict == Verdict::completes) return;
  report_.finding = std::move(end);
  report_.cleared_after.reset();
}

Observation Follower::last_calls() {
  return at_hang_ ? *at_hang_ : reader_.observe_in_full();
}

}  // namespace streamjam::watched
