// The part of a Follower that writes the process's report.

#include <sys/wait.h>

#include <algorithm>

#include "common/text/format.hpp"
#include "common/text/units.hpp"
#include "common/watch/link.hpp"
#include "host/analysis/predict/predict.hpp"
#include "host/analysis/program/clues.hpp"
#include "host/analysis/program/completion.hpp"
#include "host/analysis/program/warnings.hpp"
#include "host/process/child_process.hpp"
#include "host/watch/follower.hpp"

namespace streamjam::watched {
namespace {

bool is_using_gpu(const Observation& observation) {
  return std::ranges::any_of(observation.streams, [](const auto& stream) { return !stream.work.empty(); }) ||
         std::ranges::any_of(observation.threads, [&](const auto& thread) {
           return thread.open_call(observation.now) != nullptr;
         });
}

const Incident* find_incident(const std::vector<Observation::Happening>& incidents, IncidentKind kind) {
  const auto found = std::ranges::find(incidents, kind, &Incident::kind);
  return found != incidents.end() ? &*found : nullptr;
}

}  // namespace

void Follower::note_limits() {
  report_.problem = observer_.reader.problem();
  report_.hides_python_locks = load(observer_.reader.trace().hides_python_locks);
  report_.unread_python = observer_.reader.text_at(load(observer_.reader.trace().unread_python));
}

void Follower::declare(Hang hang, Observation observation) {
  hang_began_ = hang.waits.empty() ? suspected_since_ : std::ranges::max(hang.waits);
  report_.finding = hang.finding;
  report_.finding.reason = reason_of(hang, options_.timeout);
  report_.cleared_after.reset();
  complete(report_, observation, rules_);
  report_.to_verdict = Duration(stamp_now() - hang_began_);
  hang_ = std::move(hang);
  at_hang_ = std::move(observation);
}

ProcessReport Follower::present_state() {
  ask_cuda(std::chrono::milliseconds(20));
  observer_.ask_for_stacks(false);
  ProcessReport state = report_;
  state.finding = {.verdict = Verdict::inconclusive, .reason = "still running"};
  state.cleared_after.reset();
  complete(state, observer_.observe_in_full(), rules_);
  return state;
}

void Follower::pass_deadline(const std::string& reason) {
  ask_cuda(std::chrono::milliseconds(20));
  observer_.ask_for_stacks(true);
  report_.has_passed_deadline = true;
  if (hang_) return;
  report_.finding = {.verdict = Verdict::stall, .reason = reason};
  report_.cleared_after.reset();
  report_.to_verdict = options_.deadline.value_or(Duration());
  complete(report_, observer_.observe_in_full(), rules_);
}

void Follower::keep_present_waits() {
  at_signal_ = last_examined_;
}

int Follower::fatal_signal(const Ending& ending) const {
  if (ending.status) return WIFSIGNALED(*ending.status) ? WTERMSIG(*ending.status) : 0;
  const auto incidents = observer_.reader.read_incidents();
  const Incident* fatal = find_incident(incidents, IncidentKind::fatal_signal);
  return fatal != nullptr ? fatal->number % NSIG : 0;
}

bool Follower::was_stopped_quietly() {
  const int signal = fatal_signal({});
  return signal != 0 && !at_hang_ && !time_of_gpu_error() &&
         (!uses_cuda() || (!is_fault(signal) && !is_using_gpu(observer_.observe())));
}

Observation Follower::observe_end() {
  observer_.ask_for_stacks(false);
  Observation observation = observer_.observe_in_full();
  if (!at_signal_) return observation;
  for (Index index = 0; index < std::min(at_signal_->threads.size(), observation.threads.size()); ++index) {
    const Observation::Thread& then = at_signal_->threads[index];
    Observation::Thread& now = observation.threads[index];
    const bool has_left_its_wait =
        then.waiting_since(at_signal_->now) != never && now.waiting_since(observation.now) == never;
    if (has_left_its_wait && then.handle == now.handle) now = then;
  }
  observer_.name_all(observation);
  return observation;
}

/// Returns `completes` if there is nothing to tell.
Finding Follower::describe_end(const Ending& ending) {
  const auto incidents = observer_.reader.read_incidents();
  const Trace& trace = observer_.reader.trace();
  const int signal = fatal_signal(ending);
  const bool has_exited = load(trace.exited) != 0 || find_incident(incidents, IncidentKind::exit) != nullptr;
  const int exit_status = ending.status ? WEXITSTATUS(*ending.status) : trace.exit_status;
  if (is_fault(signal) || (at_signal_ && at_signal_->now + options_.timeout.count() < stamp_now()))
    at_signal_.reset();

  // complete() turns this into the error.
  if (time_of_gpu_error() && !is_fault(signal)) return {.verdict = Verdict::inconclusive};
  if (signal != 0 && !ending.status && !ending.has_command_failed && was_stopped_quietly()) return {};
  if (is_fault(signal) && ended_during_look_)
    return {.verdict = Verdict::inconclusive,
            .reason = text("it {} during or just after a look by cuda-gdb; to rule that out as the cause, "
                           "give '--debugger none'",
                           end_in_words(signal))};
  if (is_fault(signal)) return {.verdict = Verdict::error, .failure = Failure{"crash", end_in_words(signal)}};
  if (signal != 0) return {.verdict = Verdict::inconclusive, .reason = "it " + end_in_words(signal)};
  if (!has_ended_) return {.verdict = Verdict::inconclusive, .reason = "still running when the watch ended"};
  if (at_signal_ && exit_status != 0)
    return {.verdict = Verdict::inconclusive,
            .reason = text("it exited with status {} after a signal", exit_status)};
  if (exit_status != 0 && has_refused_call(incidents))
    return {.verdict = Verdict::error, .failure = failure_behind_exit(observer_.observe_in_full())};
  // It is normal for Python's worker processes to end without calling exit().
  if (!has_exited && is_using_gpu(observer_.observe()))
    return {.verdict = Verdict::inconclusive, .reason = "ended abruptly"};
  if (!report_.problem.empty()) return {.verdict = Verdict::inconclusive, .reason = not_watched};
  return {};
}

/// A process that has deadlocked gets none, since its report shows the real thing.
void Follower::add_predictions() {
  if (report_.finding.verdict == Verdict::deadlock) return;
  report_.predictions = predict(observer_, rules_);
  const auto is_covered = [&](const Prediction::Part& part) {
    return options_.suppressions.covers(name_of(WarningKind::predicted_deadlock), part.then_at.stack);
  };
  report_.suppressed += std::erase_if(report_.predictions.found, [&](const Prediction& prediction) {
    return std::ranges::any_of(prediction.parts, is_covered);
  });
  auto place = report_.warnings.begin();
  for (const Prediction& prediction : report_.predictions.found) {
    if (prediction.is_doubtful) continue;
    place = std::next(report_.warnings.insert(place, {.kind = WarningKind::predicted_deadlock,
                                                      .location = prediction.parts.front().then_at,
                                                      .count = 1,
                                                      .prediction = prediction}));
  }
}

void Follower::add_warnings() {
  Observation observation = observer_.observe();
  observation.incidents = observer_.reader.read_incidents();
  report_.warnings = collect_warnings(
      observation, load(observer_.reader.trace().exited), lost_time_, rules_,
      [&](Id site) -> const Location& { return observation.locations[site] = observer_.locate(site); });
  add_predictions();
  report_.suppressed += std::erase_if(report_.warnings, [&](const Warning& warning) {
    return options_.suppressions.covers(name_of(warning.kind), warning.location.stack);
  });
  report_.dialect = std::max(report_.dialect, dialect_of(observation));
}

void Follower::conclude(const Ending& ending) {
  ask_cuda({});
  observer_.reader.drain_into(history_, options_.most_events);
  note_limits();
  if (lookout_.has_dumped()) return;
  add_warnings();
  if (report_.has_passed_deadline) return;
  // The waits of a hang stay in the trace when a signal ends the process.
  if (hang_ && (!has_ended_ || !has_cleared(observer_.observe()) || fatal_signal(ending) != 0)) {
    report_.cleared_after.reset();
    return;
  }
  // A hang that cleared says more than a normal end.
  Finding end = describe_end(ending);
  if (at_hang_ && end.verdict == Verdict::completes) return;
  report_.finding = std::move(end);
  report_.cleared_after.reset();
  if (report_.finding.verdict != Verdict::completes) complete(report_, observe_end(), rules_);
  // After an orderly exit, the threads have nothing to show.
  const bool has_exited_in_error = report_.finding.failure && has_ended_ && fatal_signal(ending) == 0;
  if (has_exited_in_error && report_.finding.pending) report_.finding.pending->threads.clear();
}

void Follower::hand_over_calls(const decltype(WatchListeners::on_calls)& listener) {
  observer_.reader.drain_into(history_, options_.most_events);
  if (history_.events.empty() && !uses_cuda() && !is_hang(report_.finding.verdict)) return;
  listener(at_hang_ ? *at_hang_ : observer_.observe_in_full(), history_, observer_, report_);
}

}  // namespace streamjam::watched
