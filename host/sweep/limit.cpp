#include "host/sweep/limit.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "common/driver/sm_pool.hpp"
#include "common/text/format.hpp"
#include "common/text/units.hpp"

namespace streamjam {
namespace {

std::string shown(double seconds) {
  return show_time(std::chrono::duration_cast<Duration>(std::chrono::duration<double>(seconds)));
}

/// What the plan asks of the GPU.
struct Demand {
  explicit Demand(const Plan& plan) {
    std::set<Index> used;
    std::set<Index> launching;
    for (const Op& op : plan.ops) {
      if (op.kind != OpKind::launch) continue;
      launching.insert(op.lane);
      used.insert(op.stream);
    }
    lanes = launching.size();
    streams = used.size();
    const bool all_block = std::ranges::all_of(used, [&](Index stream) {
      return Rules::legacy_orders(StreamKind::legacy, plan.streams[stream].traits.kind);
    });
    is_behind_legacy = used.contains(Plan::legacy_stream) && all_block && lanes > 1;
    for (const Op& op : plan.ops) {
      if (op.kind == OpKind::copy)
        copied_bytes += static_cast<double>(op.total) * static_cast<double>(op.work.transfer.bytes);
      if (op.kind == OpKind::sleep || op.kind == OpKind::spin)
        pause_seconds += static_cast<double>(op.total) * seconds_of(op.time);
      if (op.kind == OpKind::launch && (widest == nullptr || op.work.shape.grid > widest->work.shape.grid))
        widest = &op;
    }
  }

  std::uint64_t lanes = 0;
  std::uint64_t streams = 0;
  bool is_behind_legacy = false;
  double copied_bytes = 0;
  double pause_seconds = 0;
  const Op* widest = nullptr;
};

/// For a GPU that is nearly always running some kernel: the limit that keeps more from running at once.
std::optional<Limitation> ceiling_reached(const Plan& plan, const Demand& demand, const RunFigures& figures) {
  const Profile& profile = plan.rules.profile();
  const auto peak = figures.peak_concurrency;
  const auto at_once = text("at most {} at once, and {:.1f} on average", peak, figures.mean_concurrency);
  if (demand.is_behind_legacy && figures.mean_concurrency < 1.1)
    return {{Limit::legacy_stream,
             text("{}: the legacy stream puts {} chains in one order", at_once, demand.lanes)}};

  const Shape& shape = demand.widest->work.shape;
  const auto room = SmPool::blocks_per_sm(profile.device, shape) * profile.device.sms;
  const auto fit = (room + shape.grid - 1) / shape.grid;
  if (shape.grid >= room || (fit < std::min(demand.streams, profile.resident_kernels) && peak >= fit))
    return {{Limit::occupancy,
             text("{}: a kernel has {} blocks, and the GPU holds {}", at_once, shape.grid, room)}};
  if (peak >= profile.resident_kernels && demand.streams > profile.resident_kernels)
    return {{Limit::resident_kernels,
             text("{}: the GPU runs no more, though {} streams have work", at_once, demand.streams)}};
  const auto queues = plan.rules.queue_count(QueueKind::compute);
  // A queue lets one chain's last kernel run beside the next chain's first, and no more.
  const bool is_held_to_queues =
      peak >= queues && peak <= (2 * queues) + 1 && figures.time_in_submissions < 0.5;
  const bool do_all_overlap = figures.mean_concurrency >= 0.7 * static_cast<double>(demand.streams);
  if (demand.streams > queues && is_held_to_queues && !do_all_overlap)
    return {{Limit::hardware_queues, text("{}: {} streams share {} hardware queue{}", at_once, demand.streams,
                                          queues, queues == 1 ? "" : "s")}};
  if (!do_all_overlap) return std::nullopt;
  if (demand.streams < demand.lanes)
    return {{Limit::stream_order,
             text("{}: {} chains take turns in {} streams", at_once, demand.lanes, demand.streams)}};
  return {{Limit::kernel_time, text("{}: each stream nearly always runs a kernel of {}", at_once,
                                    shown(figures.mean_kernel_seconds))}};
}

}  // namespace

Limitation limit_of(const Plan& plan, std::uint64_t processes, double seconds, const RunFigures& figures,
                    bool are_copies_measured) {
  // Below this a kernel is over in about the time that it takes to start one.
  constexpr double shortest_that_fills_gpu = 4e-6;
  const Demand demand(plan);
  if (processes > 1)
    return {Limit::time_slicing, text("{} processes take turns on the GPU, so a chain takes {}", processes,
                                      shown(figures.chain.value_or(Latency()).p50))};
  if (demand.widest != nullptr && figures.gpu_busy >= 0.7 &&
      figures.mean_kernel_seconds >= shortest_that_fills_gpu) {
    if (auto reached = ceiling_reached(plan, demand, figures)) return *reached;
  }
  const auto launch = shown(figures.launch.value_or(Latency()).p50);
  const auto in_calls = 100 * figures.time_in_submissions;
  if (figures.time_in_submissions >= 0.5) {
    if (figures.launching_threads == 1)
      return {Limit::launch_rate,
              text("one thread spends {:.0f}% of its time launching, at {} a call", in_calls, launch)};
    return {Limit::driver_lock, text("{} threads spend {:.0f}% of their time launching, at {} a call",
                                     figures.launching_threads, in_calls, launch)};
  }
  constexpr double least_busy_link = 4e9;
  if (!are_copies_measured && demand.copied_bytes / seconds >= least_busy_link && figures.gpu_busy < 0.5)
    return {Limit::copies, text("copies move {}/s, and kernels run {:.0f}% of the time",
                                show_size(static_cast<std::uint64_t>(demand.copied_bytes / seconds)),
                                100 * figures.gpu_busy)};
  const auto paused = demand.pause_seconds / seconds / static_cast<double>(plan.threads.size());
  if (paused >= 0.3 || demand.widest == nullptr)
    return {Limit::host_steps, text("threads sleep or spin for {:.0f}% of their time", 100 * paused)};
  constexpr double far_longer_than_a_launch = 20e-6;
  if (figures.mean_kernel_seconds >= far_longer_than_a_launch)
    return {Limit::kernel_time,
            text("threads mostly wait, for kernels of {} that keep the GPU busy {:.0f}% of the time",
                 shown(figures.mean_kernel_seconds), 100 * figures.gpu_busy)};
  const auto period = figures.mean_kernel_seconds / std::max(figures.mean_concurrency, 1e-9);
  return {Limit::launch_rate,
          text("the GPU starts a kernel every {}, and threads launch for only {:.0f}% of their time",
               shown(period), in_calls)};
}

Limitation with_omissions(const Limitation& inferred, const std::vector<Omission>& omissions) {
  // Steps that take a quarter of the row's time are its limit.
  constexpr double least_ratio = 4.0 / 3;
  if (omissions.empty()) return inferred;
  auto by_gain = omissions;
  std::ranges::sort(by_gain, std::greater(), &Omission::ratio);
  std::vector<std::string> phrases(by_gain.size());
  std::ranges::transform(by_gain, phrases.begin(), in_words);
  const Omission& best = by_gain.front();
  if (best.ratio < least_ratio || best.ratio - 1 <= best.noise)
    return {inferred.limit, text("{}; {}", inferred.evidence, join(phrases, "; "))};
  return {best.without == Omitted::copies ? Limit::copies : Limit::callbacks, join(phrases, "; "), true};
}

std::string in_words(const Omission& omission) {
  if (std::abs(omission.ratio - 1) <= omission.noise)
    return text("without its {} it differed by less than the noise of {:.0f}%", name_of(omission.without),
                100 * omission.noise);
  return text("without its {} it ran {:.2f} times as fast", name_of(omission.without), omission.ratio);
}

std::string_view way_past(Limit limit) {
  switch (limit) {
    case Limit::launch_rate: return "fewer and larger kernels should be faster.";
    case Limit::driver_lock:
      return "a graph for each chain should be faster, since more threads only wait longer for the driver.";
    case Limit::legacy_stream: return "keeping out of the legacy stream should be faster.";
    case Limit::stream_order: return "a stream for each chain should be faster.";
    case Limit::hardware_queues:
      return "it should be faster to issue first kernels first, or to raise CUDA_DEVICE_MAX_CONNECTIONS, up "
             "to 32.";
    case Limit::resident_kernels:
      return "merging small kernels into grids should be faster, since more streams add nothing.";
    case Limit::occupancy: return "the GPU is full, so only faster kernels should help.";
    case Limit::copies: return "copying less should be faster.";
    case Limit::callbacks: return "fewer callbacks should be faster.";
    case Limit::time_slicing: return "threads should be faster, or MPS, which runs processes together.";
    case Limit::host_steps:
      return "the GPU waits for the host's own steps, so shorter ones should be faster.";
    case Limit::kernel_time: break;
  }
  return "running more chains at once should be faster.";
}

}  // namespace streamjam
