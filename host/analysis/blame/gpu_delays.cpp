#include "host/analysis/blame/gpu_delays.hpp"

#include <numeric>

namespace streamjam::blame {
namespace {

using Work = Execution::Work;

/// Blocks do not pack perfectly, so a GPU that is this full has no room.
constexpr double full_share = 0.9;
/// How long a stream may take to go on after its callback has returned.
constexpr Stamp callback_latency = 1'000'000;
/// The GPU's times and the host's differ by up to this.
constexpr Stamp clock_error = 2'000;

}  // namespace

GpuDelays::GpuDelays(const Execution& execution, const Rules& rules) : execution_(execution), rules_(rules) {
  index_streams();
  index_devices();
  index_queues();
}

void GpuDelays::index_streams() {
  ByEnd all(execution_.work.size());
  std::iota(all.begin(), all.end(), 0);
  for (const Index index : all) {
    const auto& step = execution_.step_of(execution_.work[index]);
    if (rules_.of(step.call).device_wait == DeviceWait::fence) first_launches_[step.context].push_back(index);
  }
  std::ranges::stable_sort(all, {}, [&](Index index) { return execution_.work[index].end; });
  by_stream_.resize(execution_.streams.size());
  for (const Index index : all) {
    const Index stream = execution_.step_of(execution_.work[index]).stream;
    const auto& facts = execution_.streams[stream];
    by_stream_[stream].push_back(index);
    if (facts.kind == StreamKind::legacy) legacy_work_[facts.context].push_back(index);
    if (Rules::sync_covers(StreamKind::legacy, facts.kind)) blocking_work_[facts.context].push_back(index);
  }
}

void GpuDelays::index_devices() {
  struct Loads {
    std::vector<Periods::Load> shares;
    std::vector<Periods::Load> kernels;
    std::vector<Periods::Load> copies;
    std::map<Index, std::vector<Periods::Load>> by_process;
  };
  const bool has_one_process =
      std::ranges::all_of(execution_.threads, [](const auto& thread) { return thread.process == 0; });
  std::map<std::uint16_t, Loads> all;
  for (const Work& work : execution_.work) {
    Loads& loads = all[work.device];
    const Interval time{work.start, work.end};
    if (work.kind == WorkKind::copy) loads.copies.push_back({time});
    if (work.kind != WorkKind::kernel) continue;
    loads.shares.push_back({time, work.share});
    loads.kernels.push_back({time});
    if (!has_one_process) loads.by_process[execution_.process_of(execution_.step_of(work))].push_back({time});
  }
  for (const auto& [number, loads] : all) {
    Device& device = devices_[number];
    device = {{loads.shares, full_share},
              {loads.kernels, static_cast<double>(rules_.profile().resident_kernels)},
              {loads.copies, 1}};
    for (const auto& [process, kernels] : loads.by_process) device.used_by_process[process] = {kernels, 1};
  }
}

void GpuDelays::index_queues() {
  std::map<Index, std::vector<Index>> queues;
  for (Index index = 0; index < execution_.work.size(); ++index) {
    if (const Index queue = execution_.work[index].queue; queue != no_index) queues[queue].push_back(index);
  }
  ahead_in_queue_.assign(execution_.work.size(), no_index);
  for (auto& [number, queue] : queues) {
    std::ranges::stable_sort(queue, {}, [&](Index index) { return execution_.work[index].start; });
    for (Index place = 1; place < queue.size(); ++place) ahead_in_queue_[queue[place]] = queue[place - 1];
  }
}

/// Work that was queued after `step` cannot have held it up.
const Work* GpuDelays::last_ended(const ByEnd& list, const Execution::Step& step, Stamp moment) const {
  constexpr int most_tries = 8;
  auto after = std::ranges::upper_bound(list, moment + clock_error, {},
                                        [&](Index index) { return execution_.work[index].end; });
  for (int tries = 0; after != list.begin() && tries < most_tries; ++tries) {
    const Work& work = execution_.work[*--after];
    const auto& queuing = execution_.step_of(work);
    if (&queuing != &step && queuing.begin < step.end && work.start < moment) return &work;
  }
  return nullptr;
}

GpuDelays::Hindrance GpuDelays::ordered_before(const Execution::Step& step, Stamp moment) const {
  const auto& stream = execution_.streams[step.stream];
  const bool is_legacy = stream.kind == StreamKind::legacy;
  Hindrance latest;
  if (const Work* earlier = last_ended(by_stream_[step.stream], step, moment)) {
    const auto& queuing = execution_.step_of(*earlier);
    if (earlier->kind == WorkKind::callback && queuing.thread == step.thread) {
      latest = {{Delay::host_callback, queuing.site}, std::min(moment, earlier->end + callback_latency)};
    } else if (queuing.thread != step.thread) {
      // A sync is not to blame for waiting: the work that it waits for is.
      latest = {
          {is_legacy ? Delay::legacy_stream : Delay::stream_order, step.queued ? step.site : queuing.site},
          earlier->end};
    }
  }
  // A sync of a blocking stream does not wait for the legacy stream.
  if (stream.kind == StreamKind::non_blocking || (!is_legacy && !step.queued)) return latest;
  const auto& others = is_legacy ? blocking_work_ : legacy_work_;
  const auto list = others.find(stream.context);
  const Work* other = list != others.end() ? last_ended(list->second, step, moment) : nullptr;
  if (other == nullptr || other->end <= latest.until) return latest;
  return {{Delay::legacy_stream, is_legacy ? step.site : execution_.step_of(*other).site}, other->end};
}

bool GpuDelays::has_full_queue(const Execution::Step& step) const {
  const ByEnd& list = by_stream_[step.stream];
  const auto unfinished =
      std::ranges::upper_bound(list, step.begin, {}, [&](Index index) { return execution_.work[index].end; });
  const auto later = std::partition_point(unfinished, list.end(), [&](Index index) {
    return execution_.step_of(execution_.work[index]).begin < step.begin;
  });
  return rules_.is_queue_full({.launches = static_cast<std::uint64_t>(later - unfinished)},
                              Margin::an_eighth);
}

GpuDelays::Hindrance GpuDelays::in_shared_queue(Index work) const {
  if (ahead_in_queue_[work] == no_index) return {};
  const Work& ahead = execution_.work[ahead_in_queue_[work]];
  const auto& step = execution_.step_of(execution_.work[work]);
  const auto& queuing = execution_.step_of(ahead);
  const bool was_waiting = queuing.begin < step.end && ahead.start > step.end + usual_latency;
  return queuing.stream != step.stream && was_waiting
             ? Hindrance{{Delay::queue_aliasing, step.site}, ahead.start}
             : Hindrance();
}

/// The first launch itself counts too.
GpuDelays::Hindrance GpuDelays::behind_first_launch(Index work) const {
  const auto& step = execution_.step_of(execution_.work[work]);
  const auto list = first_launches_.find(step.context);
  if (list == first_launches_.end()) return {};
  const auto after = std::ranges::upper_bound(list->second, step.end, {}, [&](Index index) {
    return execution_.step_of(execution_.work[index]).begin;
  });
  if (after == list->second.begin()) return {};
  const Work& first = execution_.work[*std::prev(after)];
  return {{Delay::lazy_loading, execution_.step_of(first).site}, first.start};
}

bool GpuDelays::is_time_sliced(const Work& work, Interval wait) const {
  const Index own = execution_.process_of(execution_.step_of(work));
  return wait.length() > usual_latency &&
         std::ranges::any_of(devices_.at(work.device).used_by_process, [&](const auto& entry) {
           return entry.first != own && entry.second.time_within(wait) > 0;
         });
}

void GpuDelays::explain(Index work, Stamp since, Ledger& ledger) const {
  const Work& late = execution_.work[work];
  const auto& step = execution_.step_of(late);
  Interval wait{since, late.start};
  // The last microseconds go to whatever held the work back last.
  Reason latest{step.is_blocking_copy() ? Delay::blocking_copy : Delay::launch_rate, step.site};
  const auto charge = [&](Reason reason, Stamp time) {
    time = std::min(time, wait.length());
    if (time == 0) return;
    ledger.charge(reason, time, false);
    wait.begin += time;
    latest = reason;
  };
  const auto charge_until = [&](const Hindrance& hindrance) {
    charge(hindrance.reason, Interval{wait.begin, hindrance.until}.length());
  };

  charge_until(ordered_before(step, late.start));
  if (wait.length() > usual_latency) {
    const Device& device = devices_.at(late.device);
    if (late.kind == WorkKind::copy) {
      charge({Delay::copies, step.site}, device.copies.time_within(wait));
    } else if (is_time_sliced(late, wait)) {
      charge({Delay::time_slicing, step.site}, wait.length());
    } else {
      charge({Delay::resident_kernels, step.site}, device.has_most_kernels.time_within(wait));
      charge({Delay::occupancy, step.site}, device.has_no_room.time_within(wait));
    }
    charge_until(in_shared_queue(work));
    charge_until(behind_first_launch(work));
  }
  charge(latest, usual_latency);
  charge({Delay::unexplained, step.site}, wait.length());
}

}  // namespace streamjam::blame
