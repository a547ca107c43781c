#include "host/bench/execution_builder.hpp"

#include <algorithm>

#include "common/driver/sm_pool.hpp"
#include "common/text/format.hpp"

namespace streamjam {
namespace {

using blame::Execution;
using namespace watched;

float share_of_gpu(const TimingRecord& kernel, const DeviceLimits& limits) {
  constexpr std::uint64_t registers_per_sm = 65536;
  if (kernel.shape.block == 0) return 0;
  const std::uint64_t registers =
      std::max<std::uint64_t>(std::uint64_t{kernel.registers} * kernel.shape.block, 1);
  const std::uint64_t blocks =
      std::min(SmPool::blocks_per_sm(limits, kernel.shape), registers_per_sm / registers);
  return std::min(static_cast<float>(kernel.shape.grid) /
                      static_cast<float>(std::max<std::uint64_t>(blocks * limits.sms, 1)),
                  1.0F);
}

WorkKind work_kind_of(const TimingRecord& record) {
  if (record.kind == TimingRecord::Kind::kernel) return WorkKind::kernel;
  return record.kind == TimingRecord::Kind::copy ? WorkKind::copy : WorkKind::memset;
}

/// Python's queues, events and joins are made of locks, which nobody holds while they work.
bool is_in_pythons_library(const Location& location) {
  const auto innermost = std::ranges::find_if(location.stack, &StackFrame::is_python);
  return innermost != location.stack.end() && !innermost->is_users;
}

}  // namespace

void ExecutionBuilder::add_process(const History& history, Observer& observer, const ProcessTiming& timing,
                                   const DeviceLimits& limits) {
  first_thread_ = execution_.threads.size();
  first_stream_ = execution_.streams.size();
  sites_.clear();
  Observation observation = observer.observe();
  add_names(observation, observer);
  for (const Event& event : history.events) add_event(event, observer);
  add_timed_work(timing, limits);
  ++processes_;
}

void ExecutionBuilder::add_names(Observation& observation, Observer& observer) {
  if (names_sites_) observer.name_all(observation);
  const std::string suffix = processes_ > 0 ? text(" of process {}", processes_ + 1) : "";
  std::map<std::string, int> uses;
  for (auto& thread : observation.threads) {
    if (const int use = ++uses[thread.name]; use > 1) thread.name += text("/{}", use);
    execution_.threads.push_back({thread.name + suffix, processes_});
  }
  for (Id stream = 0; stream < observation.streams.size(); ++stream) {
    const StreamFacts& facts = observation.streams[stream].facts;
    execution_.streams.push_back(
        {observation.name_of_stream(stream) + suffix, facts.kind, context_of(facts.domain), facts.is_green});
  }
}

void ExecutionBuilder::add_event(const Event& event, Observer& observer) {
  const Entry& call = event.call;
  const Index thread = first_thread_ + event.thread;
  if (event.kind == EventKind::callback) {
    unplaced_.push_back({{.start = event.began, .end = event.ended, .kind = WorkKind::callback},
                         first_thread_ + call.thread,
                         call.entered});
    return;
  }
  // What a callback waits for is part of its own time.
  if (event.callback != 0 || thread >= execution_.threads.size()) return;
  Execution::Step step{
      .begin = event.began, .end = event.ended, .thread = thread, .site = site_of(event.site, observer)};
  if (event.kind == EventKind::wait) {
    const bool is_signal = event.wait == WaitKind::python_lock && step.site != no_index &&
                           is_in_pythons_library(observer.locate(event.site));
    step.wait = is_signal ? WaitKind::condition : event.wait;
  } else if (event.kind == EventKind::call && (!event.has_failed || call.is_poll)) {
    // Polls of one stream share their entry's first stamp.
    step.begin = call.call == Call::query ? std::min(event.began, call.returned) : call.entered;
    step.end = call.returned;
    step.record = call.record;
    step.stream =
        first_stream_ + call.stream < execution_.streams.size() ? first_stream_ + call.stream : no_index;
    step.context = context_of(call.domain);
    step.call = call.call;
    if (call.is_work && step.stream != no_index) step.queued = call.kind;
    step.is_pageable = call.is_pageable;
    step.direction = call.direction;
    step.is_poll = call.is_poll;
  } else {
    return;
  }
  execution_.steps.push_back(step);
}

void ExecutionBuilder::add_timed_work(const ProcessTiming& timing, const DeviceLimits& limits) {
  // CUPTI's match between the GPU's clock and the host's can be a little off. No work starts before its call.
  Stamp too_early = 0;
  for (const auto& work : timing.work)
    too_early = std::max(too_early, work.entered - std::min(work.entered, work.record.begin));
  std::map<Id, Index> names;
  for (const auto& [number, name] : timing.names) {
    names[number] = execution_.names.size();
    execution_.names.push_back(short_name(demangled(name)));
  }
  for (const auto& [record, thread, entered] : timing.work) {
    const auto name = names.find(record.name);
    const auto device = static_cast<std::uint16_t>(record.owner);
    unplaced_.push_back(
        {{.start = record.begin + too_early,
          .end = record.end + too_early,
          .name = name != names.end() ? name->second : no_index,
          .queue = (processes_ << 48U) | (Index{device} << 32U) | record.queue,
          .share = record.kind == TimingRecord::Kind::kernel ? share_of_gpu(record, limits) : 0,
          .device = device,
          .kind = work_kind_of(record)},
         first_thread_ + thread,
         entered});
  }
}

Index ExecutionBuilder::site_of(Id site, Observer& observer) {
  if (!names_sites_ || site >= observer.reader.trace().sites.size()) return no_index;
  const auto [known, is_new] = sites_.try_emplace(site, execution_.sites.size());
  if (is_new) {
    const Location& at = observer.locate(site);
    execution_.sites.push_back(
        {at.call, at.file, at.line, at.function, std::ranges::any_of(at.stack, &StackFrame::is_python)});
  }
  return known->second;
}

Index ExecutionBuilder::context_of(Id domain) {
  return contexts_.try_emplace({processes_, domain}, contexts_.size()).first->second;
}

Execution ExecutionBuilder::finish() && {
  auto& steps = execution_.steps;
  std::ranges::stable_sort(steps, {}, &Execution::Step::begin);
  for (auto& [work, thread, entered] : unplaced_) {
    const auto candidates = std::ranges::equal_range(steps, entered, {}, &Execution::Step::begin);
    const auto step = std::ranges::find(candidates, thread, &Execution::Step::thread);
    if (step == candidates.end() || !step->queued) continue;
    work.step = static_cast<Index>(step - steps.begin());
    execution_.work.push_back(work);
  }
  std::ranges::stable_sort(execution_.work, {},
                           [](const Execution::Work& work) { return std::pair{work.step, work.start}; });
  return std::move(execution_);
}

}  // namespace streamjam
