#include <algorithm>
#include <deque>

#include "host/analysis/timeline/tracks.hpp"

namespace streamjam {
namespace {

using Event = Cue::Event;

class ScheduleReader {
 public:
  ScheduleReader(const Plan& plan, Index cues)
      : plan_(plan),
        tracks_(plan),
        last_(static_cast<double>(cues + 1)),
        open_steps_(plan.actors, no_index),
        lanes_(plan.lanes.size()) {}

  void add(const Cue& cue) {
    const Op& op = plan_.ops[cue.op];
    if (cue.is_of_step()) {
      add_step(cue, op);
    } else if (op.kind == OpKind::launch || op.kind == OpKind::callback) {
      add_work(cue, op);
    } else if (op.kind == OpKind::copy) {
      // A schedule has only the end of a copy.
      tracks_.add_work(op, now_, now_ + 1, false);
    }
    ++now_;
  }

  Timeline finish() && {
    for (const Lane& lane : lanes_) {
      if (lane.calls.empty()) continue;
      const Call& first = lane.calls.front();
      const Op& op = first_not_started(first);
      std::uint64_t kernels = 0;
      for (const Call& call : lane.calls) kernels += call.kernels_left;
      tracks_.add_queued(op, first.span, kernels - std::min<std::uint64_t>(kernels, op.kernels), last_);
    }
    tracks_.timeline.counts_steps = true;
    return std::move(tracks_.timeline);
  }

 private:
  /// A call whose kernels and callbacks have not all started.
  struct Call {
    const Op* op;
    Index span;
    std::uint64_t kernels_left;
    std::uint64_t callbacks_left;
  };

  struct Lane {
    std::deque<Call> calls;
    Index running = no_index;
  };

  void add_step(const Cue& cue, const Op& op) {
    Index& span = open_steps_[op.actor];
    if (cue.event != Event::returns) {
      span = tracks_.add_step(op, now_, last_, true);
      if (op.kernels + op.callbacks > 0)
        lanes_[op.lane].calls.push_back({&op, span, op.kernels * cue.times, op.callbacks * cue.times});
    }
    if (cue.event != Event::blocks) close(span);
  }

  void add_work(const Cue& cue, const Op& op) {
    Lane& lane = lanes_[op.lane];
    if (cue.event == Event::ends) close(lane.running);
    if (cue.event != Event::starts) return;
    lane.running = tracks_.add_work(op, now_, last_, true);
    if (lane.calls.empty()) return;
    Call& call = lane.calls.front();
    // The call may be in a part of the schedule that was left out.
    std::uint64_t& left = op.kind == OpKind::launch ? call.kernels_left : call.callbacks_left;
    if (left == 0) return;
    tracks_.timeline.spans[lane.running].from = call.span;
    --left;
    if (call.kernels_left + call.callbacks_left == 0) lane.calls.pop_front();
  }

  void close(Index span) {
    if (span == no_index) return;
    tracks_.timeline.spans[span].end = now_ + 1;
    tracks_.timeline.spans[span].is_open = false;
  }

  [[nodiscard]] const Op& first_not_started(const Call& call) const {
    if (call.op->kind != OpKind::graph_launch) return *call.op;
    const std::uint64_t in_a_launch = call.op->kernels + call.op->callbacks;
    const std::uint64_t started =
        in_a_launch - 1 - ((call.kernels_left + call.callbacks_left - 1) % in_a_launch);
    const auto& nodes = plan_.graphs[call.op->object].nodes;
    return plan_.ops[std::ranges::find_if(nodes, [&](const Plan::GraphNode& node) {
                       const Op& op = plan_.ops[node.op];
                       return node.kernels_before + node.callbacks_before + op.kernels + op.callbacks >
                              started;
                     })->op];
  }

  const Plan& plan_;
  Tracks tracks_;
  /// Steps count from 1, as they do in a report.
  double now_ = 1;
  double last_;
  std::vector<Index> open_steps_;
  std::vector<Lane> lanes_;
};

}  // namespace

Timeline timeline_of_schedule(const Plan& plan, const std::vector<Cue>& cues) {
  ScheduleReader reader(plan, cues.size());
  for (const Cue& cue : cues) reader.add(cue);
  return std::move(reader).finish();
}

}  // namespace streamjam
