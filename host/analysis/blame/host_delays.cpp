#include "host/analysis/blame/host_delays.hpp"

namespace streamjam::blame {
namespace {

/// A call that takes less has not waited for the GPU.
constexpr Stamp shortest_block = 50'000;

Interval time_of(const Execution::Step& step) {
  return {step.begin, step.end};
}

bool waits_for_gpu(const Execution::Step& step) {
  return !step.wait && (is_sync(step.call) || step.is_poll || step.is_blocking_copy());
}

Delay delay_by_sharing(const Execution::Stream& stream) {
  return stream.kind == StreamKind::legacy ? Delay::legacy_stream : Delay::stream_order;
}

/// Whether each stream got work from one thread, then from another, and then from the first again.
std::vector<bool> find_shared_streams(const Execution& execution) {
  std::vector<bool> is_shared(execution.streams.size());
  std::vector<std::vector<Index>> users(execution.streams.size());
  for (const auto& step : execution.steps) {
    if (!step.queued || is_shared[step.stream]) continue;
    auto& threads = users[step.stream];
    if (!threads.empty() && threads.back() == step.thread) continue;
    is_shared[step.stream] = std::ranges::count(threads, step.thread) > 0;
    threads.push_back(step.thread);
  }
  return is_shared;
}

}  // namespace

HostDelays::HostDelays(const Execution& execution, const Rules& rules, const GpuDelays& gpu)
    : execution_(execution),
      rules_(rules),
      gpu_(gpu),
      threads_(execution.threads.size()),
      is_shared_(find_shared_streams(execution)) {
  std::map<Index, std::vector<Periods::Load>> submissions;
  std::vector<Stamp> launches;
  for (Index index = 0; index < execution.steps.size(); ++index) {
    const auto& step = execution.steps[index];
    if (step.wait) continue;
    const Stamp time = time_of(step).length();
    if (step.launches()) launches.push_back(time);
    if (step.queued && !step.is_blocking_copy())
      submissions[execution.process_of(step)].push_back({time_of(step)});
    if (time > shortest_block && claim_of(step).holds != Lock::none && delay_by_blocking(step))
      holders_.push_back(index);
  }
  std::ranges::sort(holders_, {}, [&](Index index) { return execution.steps[index].end; });
  for (const auto& [process, loads] : submissions) contended_[process] = {loads, 2};
  if (launches.empty()) return;
  const auto quick = launches.begin() + std::ssize(launches) / 20;
  std::ranges::nth_element(launches, quick);
  usual_launch_ = *quick;
}

Claim HostDelays::claim_of(const Execution::Step& step) const {
  const StreamKind kind =
      step.stream != no_index ? execution_.streams[step.stream].kind : StreamKind::non_blocking;
  return rules_.claim_of(step.call, step.stream, kind);
}

/// What it is called if this call keeps its thread, or others, waiting.
std::optional<Delay> HostDelays::delay_by_blocking(const Execution::Step& step) const {
  const CallRow& row = row_of(step.call);
  if (rules_.blocks_after_launch(step.call)) return Delay::launch_blocking;
  if (is_first_use(step.call) && time_of(step).length() > shortest_block) return Delay::lazy_loading;
  if (row.waits_for == SyncScope::device || row.role == CallRole::frees_memory ||
      row.role == CallRole::sets_limit)
    return Delay::implicit_sync;
  if (step.is_blocking_copy() || (step.queued == WorkKind::copy && step.is_pageable))
    return Delay::blocking_copy;
  if (waits_for_gpu(step)) return Delay::host_sync;
  if (step.queued && time_of(step).length() > shortest_block && gpu_.has_full_queue(step))
    return Delay::launch_queue_full;
  return std::nullopt;
}

const Execution::Step* HostDelays::holder_against(const Execution::Step& step, Interval late) const {
  constexpr int most_tries = 16;
  if (late.length() < usual_latency) return nullptr;
  const Claim claim = claim_of(step);
  // The call that lets go of the lock may return a little after the one that waited for it.
  auto after = std::ranges::upper_bound(holders_, step.end + (4 * shortest_block), {},
                                        [&](Index index) { return execution_.steps[index].end; });
  const Execution::Step* earliest = nullptr;
  for (int tries = 0; after != holders_.begin() && tries < most_tries; ++tries) {
    const auto& holder = execution_.steps[*--after];
    if (holder.end <= late.begin) break;
    const bool stops_it = holder.thread != step.thread && holder.context == step.context &&
                          claim.is_stopped_by(claim_of(holder));
    // Of two calls that could both block, the one that came first has the lock.
    const bool came_first = holder.begin < (delay_by_blocking(step) ? step.begin : late.end);
    if (stops_it && came_first && (earliest == nullptr || holder.begin < earliest->begin)) earliest = &holder;
  }
  return earliest;
}

void HostDelays::add(Index step) {
  threads_[execution_.steps[step].thread].steps.push_back(step);
}

Stamp HostDelays::explain(Index step, Interval late, Ledger& ledger) {
  const auto& queuing = execution_.steps[step];
  Thread& thread = threads_[queuing.thread];
  late.begin = std::max({late.begin, thread.charged_until, execution_.steps[thread.steps.front()].begin});
  Stamp idle = 0;
  Stamp reached = late.begin;
  for (const Index index : thread.steps) {
    const auto& earlier = execution_.steps[index];
    charge_host_work(thread, {Delay::host_steps, queuing.site},
                     late.within({reached, earlier.begin}).length(), ledger);
    const Interval part = late.within({std::max(reached, earlier.begin), earlier.end});
    if (earlier.wait) {
      idle += explain_wait(thread, earlier, part.length(), ledger);
    } else if (part.length() > 0) {
      explain_call(thread, earlier, part, ledger);
    }
    reached = std::max(reached, earlier.end);
    const Stamp held_back = time_of(earlier).within({thread.charged_until, late.begin}).length();
    if (index != step && waits_for_gpu(earlier) && held_back > thread.head_start) {
      thread.head_start = held_back;
      thread.head_start_lost_by = {delay_by_blocking(earlier).value_or(Delay::host_sync), earlier.site};
    }
  }
  if (late.length() > 0) thread.charged_until = late.end;
  thread.steps.assign(1, step);
  return idle;
}

void HostDelays::charge_host_work(Thread& thread, Reason reason, Stamp time, Ledger& ledger) {
  const Stamp hidden = std::min(time, thread.head_start);
  thread.head_start -= hidden;
  ledger.charge(thread.head_start_lost_by, hidden, true);
  ledger.charge(reason, time - hidden, true);
}

Stamp HostDelays::explain_wait(Thread& thread, const Execution::Step& step, Stamp time, Ledger& ledger) {
  const WaitKind kind = step.wait.value_or(WaitKind::sleep);
  if (kind == WaitKind::sleep || kind == WaitKind::gil) {
    charge_host_work(thread, {kind == WaitKind::gil ? Delay::gil : Delay::host_steps, step.site}, time,
                     ledger);
  } else if (row_of(kind).ender == Ender::holder) {
    ledger.charge({Delay::host_lock, step.site}, time, true);
  } else {
    thread.head_start = 0;
    return time;
  }
  return 0;
}

void HostDelays::explain_call(Thread& thread, const Execution::Step& step, Interval late,
                              Ledger& ledger) const {
  if (const auto* holder = holder_against(step, late)) {
    const Stamp time = late.within({late.begin, holder->end + usual_latency}).length();
    Reason reason{delay_by_blocking(*holder).value_or(Delay::unexplained), holder->site};
    // The copy blocks this call only because the two share a stream.
    if (holder->stream == step.stream && step.stream != no_index)
      reason = {delay_by_sharing(execution_.streams[step.stream]), step.site};
    ledger.charge(reason, time, true);
    late.begin += time;
  }
  if (waits_for_gpu(step) && step.stream != no_index) {
    const auto [reason, until] = gpu_.ordered_before(step, step.end);
    const Stamp time = late.within({late.begin, until}).length();
    ledger.charge(reason, time, true);
    late.begin += time;
  }
  if (const auto delay = delay_by_blocking(step)) {
    ledger.charge({*delay, step.site}, late.length(), true);
  } else if (step.queued) {
    explain_submission(thread, step, late, ledger);
  } else {
    charge_host_work(thread, {Delay::host_steps, step.site}, late.length(), ledger);
  }
}

void HostDelays::explain_submission(Thread& thread, const Execution::Step& step, Interval late,
                                    Ledger& ledger) const {
  if (step.queued == WorkKind::callback) {
    ledger.charge({Delay::host_callback, step.site}, late.length(), true);
    return;
  }
  const Stamp usual = std::min(late.length(), usual_launch_);
  const Stamp contended =
      std::min(late.length() - usual, contended_.at(execution_.process_of(step)).time_within(late));
  const Stamp rest = late.length() - usual - contended;
  // A graph's launch takes longer the more nodes it has.
  const Stamp slow = step.call == Call::graph_launch ? rest : std::min(rest, shortest_block);
  charge_host_work(thread, {Delay::launch_rate, step.site}, usual + slow, ledger);
  // Threads that share a stream also take turns at its lock.
  charge_host_work(
      thread,
      {is_shared_[step.stream] ? delay_by_sharing(execution_.streams[step.stream]) : Delay::driver_lock,
       step.site},
      contended, ledger);
  ledger.charge({Delay::unexplained, step.site}, rest - slow, true);
}

}  // namespace streamjam::blame
