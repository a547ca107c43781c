#include <algorithm>
#include <limits>
#include <map>
#include <optional>

#include "host/analysis/timeline/lane_history.hpp"

namespace streamjam {
namespace {

class TimelineReader {
 public:
  explicit TimelineReader(const Journal& journal)
      : journal_(journal),
        plan_(journal.plan()),
        tracks_(plan_),
        lanes_(plan_.lanes.size()),
        launches_(plan_.lanes.size()),
        lanes_of_threads_(plan_.threads.size()) {
    for (Index lane = 0; lane < plan_.lanes.size(); ++lane)
      lanes_of_threads_[plan_.lanes[lane].thread].push_back(lane);
  }

  Timeline read() && {
    for (Index actor = 0; actor < plan_.actors; ++actor) read_steps(actor);
    const Index first_kernel = spans().size();
    for (Index lane = 0; lane < plan_.lanes.size(); ++lane) read_kernels(lane);
    // If the rings no longer hold any launch, assume that the first kernel we read started with the run.
    const double offset = gpu_offset_.value_or(microseconds(load(journal_.run->started)));
    if (gpu_origin_) tracks_.timeline.clock_match = {*gpu_origin_, offset, !gpu_offset_};
    for (Index index = first_kernel; index < spans().size(); ++index) {
      Timeline::Span& kernel = spans()[index];
      kernel.begin += offset;
      kernel.end = kernel.is_open ? std::max(now_, kernel.begin) : kernel.end + offset;
    }
    std::vector<TimedWork> timed;
    for (const LaneHistory& lane : lanes_) follow_lane(plan_, lane, now_, tracks_, timed);
    explain_late_work(plan_, std::move(timed), tracks_.timeline);
    for (const Index first : first_after_gap_)
      complete_since_ = std::max(complete_since_, spans()[first].begin);
    if (first_after_gap_.empty()) return std::move(tracks_.timeline);
    // A track whose oldest spans were overwritten would look idle then, so drop that time from all tracks.
    Timeline whole = tracks_.timeline.only(
        [&](const Timeline::Span& span) { return span.is_open || span.end >= complete_since_; });
    whole.is_partial = true;
    return whole;
  }

 private:
  static double microseconds(std::uint64_t nanoseconds) { return static_cast<double>(nanoseconds) / 1e3; }
  std::vector<Timeline::Span>& spans() { return tracks_.timeline.spans; }

  void read_steps(Index actor) {
    const auto ring = journal_.step_spans(actor);
    const auto count = load(journal_.actors[actor].spans);
    if (count > ring.size()) first_after_gap_.push_back(spans().size());
    for (auto number = count - std::min<std::uint64_t>(count, ring.size()); number < count; ++number) {
      const StepSpan& step = ring[number % ring.size()];
      const Op& op = plan_.ops[load(step.op)];
      const Stamp end = load(step.end);
      const double began = microseconds(load(step.begin));
      const double ended = end == 0 ? now_ : microseconds(end);
      if (op.actor != actor) {
        lanes_[op.lane].callbacks[load(step.callbacks_before)] = tracks_.add_work(op, began, ended, end == 0);
        continue;
      }
      note_call({&op, tracks_.add_step(op, began, ended, end == 0), load(step.kernels_before),
                 load(step.callbacks_before)});
    }
    if (actor >= plan_.threads.size()) return;
    for (const Index lane : lanes_of_threads_[actor]) lanes_[lane].has_all_calls = count <= ring.size();
  }

  void note_call(const LaneHistory::Call& call) {
    const Op& op = *call.op;
    if (op.kernels > 0) launches_[op.lane][call.kernels_before] = call.span;
    if (queues_work(op.kind)) lanes_[op.lane].calls.push_back(call);
    if (op.kind != OpKind::sync_stream && op.kind != OpKind::sync_device) return;
    for (const Index lane : lanes_of_threads_[op.thread]) {
      if (op.kind == OpKind::sync_device || plan_.lanes[lane].stream == op.stream)
        lanes_[lane].calls.push_back(call);
    }
  }

  void read_kernels(Index lane) {
    const auto ring = journal_.kernel_spans(lane);
    const LaneSpans& seen = journal_.lane_spans[lane];
    const auto count = load(seen.started);
    if (count > ring.size()) first_after_gap_.push_back(spans().size());
    LaneHistory& history = lanes_[lane];
    history.first_kernel = count - std::min(count, static_cast<std::uint32_t>(ring.size()));
    history.kernels_started = count;
    history.first_kernel_span = spans().size();
    history.callbacks_started = load(journal_.progress[lane].callbacks_started);
    for (auto number = history.first_kernel; number < count; ++number) {
      const KernelSpan& kernel = ring[number % ring.size()];
      const auto begin = load(kernel.begin);
      const auto end = load(kernel.end);
      // A double holds the GPU's time since 1970 only to a quarter of a microsecond.
      if (!gpu_origin_) gpu_origin_ = begin;
      const auto since_origin = [&](std::uint64_t time) {
        return static_cast<double>(static_cast<std::int64_t>(time - *gpu_origin_)) / 1e3;
      };
      Timeline::Span& span = spans()[tracks_.add_work(plan_.ops[load(kernel.op)], since_origin(begin),
                                                      since_origin(end), end < begin)];
      const auto after = launches_[lane].upper_bound(number);
      if (after == launches_[lane].begin()) continue;
      span.from = std::prev(after)->second;
      const double least_offset = spans()[span.from].begin - span.begin;
      gpu_offset_ = std::max(gpu_offset_.value_or(least_offset), least_offset);
    }
    for (Index sm = 0; count > 0 && sm < GpuFigures::size; ++sm) {
      if (load(std::span(seen.sms)[sm]) != 0) tracks_.of_stream(plan_.lanes[lane].stream).sms.insert(sm);
    }
  }

  const Journal& journal_;
  const Plan& plan_;
  Tracks tracks_;
  /// A run that has completed may have done so a while ago.
  double now_ =
      microseconds(load(journal_.run->phase) == Phase::completed ? load(journal_.run->ended) : stamp_now());
  std::vector<LaneHistory> lanes_;
  /// For each lane: maps the number of kernels launched before a launch call to the span of that call.
  std::vector<std::map<std::uint32_t, Index>> launches_;
  std::vector<std::vector<Index>> lanes_of_threads_;
  std::optional<std::uint64_t> gpu_origin_;
  std::optional<double> gpu_offset_;
  std::vector<Index> first_after_gap_;
  double complete_since_ = std::numeric_limits<double>::lowest();
};

}  // namespace

Timeline read_timeline(const Journal& journal) {
  Timeline timeline = TimelineReader(journal).read();
  if (journal.plan().is_traced && load(journal.run->phase) == Phase::completed)
    timeline.traced = journal.run->traced;
  return timeline;
}

}  // namespace streamjam
