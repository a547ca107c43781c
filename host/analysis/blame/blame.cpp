#include "host/analysis/blame/blame.hpp"

#include <span>
#include <unordered_map>

#include "host/analysis/blame/host_delays.hpp"

namespace streamjam::blame {
namespace {

using LostByDelay = std::array<Stamp, enum_values<Delay>.size()>;

class Blamer {
 public:
  Blamer(const Execution& execution, const Phase& phase, const Rules& rules)
      : execution_(execution),
        phase_(phase),
        gpu_(execution, rules),
        host_(execution, rules, gpu_),
        streams_(execution.streams.size()),
        lost_by_thread_(execution.threads.size()) {}

  Blame run() && {
    blame_.of_work.resize(execution_.work.size());
    Index next = 0;
    for (Index step = 0; step < execution_.steps.size(); ++step) {
      const Index first = next;
      while (next < execution_.work.size() && execution_.work[next].step == step) ++next;
      host_.add(step);
      follow_events(execution_.steps[step]);
      if (first != next) follow_work(first, std::span(execution_.work).subspan(first, next - first));
    }
    rank();
    return std::move(blame_);
  }

 private:
  /// The work that one thread puts in one stream.
  struct Lane {
    Stamp end = 0;
    Stamp busy = 0;
    LostByDelay lost_on_gpu{};
  };

  struct Stream {
    Stamp end = 0;
    /// When the last event that it waits for fired.
    Stamp awaited = 0;
    /// Its next work waits for a value in memory, for as long as the program likes.
    bool awaits_value = false;
  };

  struct Tally {
    Stamp lost = 0;
    Index late = 0;
  };

  void follow_events(const Execution::Step& step) {
    if (!step.queued) return;
    Stream& stream = streams_[step.stream];
    if (step.queued == WorkKind::record) fired_[step.end] = std::max(stream.end, stream.awaited);
    if (step.queued == WorkKind::wait_event) stream.awaited = std::max(stream.awaited, fired_[step.record]);
    if (step.queued == WorkKind::wait_value) stream.awaits_value = true;
  }

  /// A callback is not late itself. It makes the work after it late.
  void follow_work(Index first, std::span<const Execution::Work> nodes) {
    const auto& step = execution_.step_of(nodes.front());
    const Interval ran{nodes.front().start, std::ranges::max(nodes, {}, &Execution::Work::end).end};
    Stream& stream = streams_[step.stream];
    stream.end = std::max(stream.end, ran.end);
    Lane& lane = lanes_[{step.thread, step.stream}];
    const bool is_measured = step.begin >= phase_.begin && step.begin <= phase_.end;
    if (is_measured) lane.busy += ran.length();
    if (step.queued == WorkKind::callback) return;
    Stamp ready = std::max({lane.end, stream.awaited, phase_.begin});
    if (std::exchange(stream.awaits_value, false)) ready = ran.begin;
    // A copy that blocks its call is in the queue for all of that call.
    const Stamp queued = std::min(step.is_blocking_copy() ? step.begin : step.end, ran.begin);
    ledger_.clear();
    const Stamp idle = host_.explain(nodes.front().step, {ready, is_measured ? queued : 0}, ledger_);
    lane.end = std::max(lane.end, ran.end);
    if (!is_measured) return;
    gpu_.explain(first, std::max(ready, queued), ledger_);
    blame_.idle += idle;
    book(first, lane);
    for (const auto& node : nodes) count(node);
  }

  void book(Index work, Lane& lane) {
    const auto& charges = ledger_.charges();
    if (charges.empty()) return;
    const auto& step = execution_.step_of(execution_.work[work]);
    Blame::Lateness& lateness = blame_.of_work[work];
    for (const auto& [reason, time, is_on_host] : charges) {
      tallies_[reason].lost += time;
      lateness.lost += time;
      (is_on_host ? lost_by_thread_[step.thread] : lane.lost_on_gpu).at(static_cast<Index>(reason.delay)) +=
          time;
    }
    lateness.reason = std::ranges::max(charges, {}, &Ledger::Charge::time).reason;
    blame_.lost += lateness.lost;
    if (lateness.lost <= usual_latency) return;
    ++tallies_[lateness.reason].late;
    if (step.launches()) ++blame_.late_kernels;
  }

  void count(const Execution::Work& work) {
    if (work.kind != WorkKind::kernel) return;
    const auto time = static_cast<double>(work.end - work.start);
    ++blame_.kernels;
    kernel_time_ += time;
    full_gpu_time_[work.device] += time * work.share;
  }

  /// The phase is as long as its longest lane. None is shorter than its own work, or than the time that the
  /// GPU needs for everyone's.
  [[nodiscard]] double estimate_gain(Delay delay) const {
    double before = 1;
    double after = 1;
    for (const auto& [device, time] : full_gpu_time_) after = std::max(after, time);
    for (const auto& [key, lane] : lanes_) {
      const auto length = static_cast<double>(Interval{phase_.begin, lane.end}.length());
      if (lane.busy == 0) continue;
      const auto place = static_cast<Index>(delay);
      const auto saved =
          static_cast<double>(lane.lost_on_gpu.at(place) + lost_by_thread_[key.first].at(place));
      before = std::max(before, length);
      after = std::max({after, length - saved, static_cast<double>(lane.busy)});
    }
    return std::max(before / after, 1.0);
  }

  /// Several stacks can end in one line of the program.
  void rank() {
    std::map<std::tuple<Delay, std::string, int, std::string>, Blame::Line> lines;
    std::map<Delay, Stamp> totals;
    for (const auto& [reason, tally] : tallies_) {
      const auto site = reason.site != no_index ? execution_.sites[reason.site] : Execution::Site();
      auto& line = lines
                       .try_emplace({reason.delay, site.file, site.line, site.function},
                                    Blame::Line{reason.delay, site})
                       .first->second;
      line.lost += tally.lost;
      line.late += tally.late;
      totals[reason.delay] += tally.lost;
    }
    for (const auto& [key, lane] : lanes_) blame_.busy += lane.busy;
    for (auto& [key, line] : lines) blame_.lines.push_back(std::move(line));
    for (const auto& [delay, lost] : totals)
      blame_.totals.push_back(
          {delay, lost, row_of(delay).is_removable ? std::optional(estimate_gain(delay)) : std::nullopt});
    std::ranges::stable_sort(blame_.lines, std::greater(), &Blame::Line::lost);
    std::ranges::stable_sort(blame_.totals, std::greater(), &Blame::Total::lost);
    if (phase_.end > phase_.begin)
      blame_.mean_concurrency = kernel_time_ / static_cast<double>(phase_.end - phase_.begin);
  }

  const Execution& execution_;
  Phase phase_;
  GpuDelays gpu_;
  HostDelays host_;
  std::vector<Stream> streams_;
  /// By thread and stream.
  std::map<std::pair<Index, Index>, Lane> lanes_;
  /// When each event fired, by the `end` of its record.
  std::unordered_map<Stamp, Stamp> fired_;
  std::vector<LostByDelay> lost_by_thread_;
  std::map<Reason, Tally> tallies_;
  double kernel_time_ = 0;
  std::map<std::uint16_t, double> full_gpu_time_;
  Ledger ledger_;
  Blame blame_;
};

}  // namespace

double Blame::explained_share() const {
  const auto open = std::ranges::find(totals, Delay::unexplained, &Total::delay);
  return open == totals.end() ? 1 : 1 - (static_cast<double>(open->lost) / static_cast<double>(lost));
}

Blame find_blame(const Execution& execution, const Phase& phase, const Rules& rules) {
  return Blamer(execution, phase, rules).run();
}

}  // namespace streamjam::blame
