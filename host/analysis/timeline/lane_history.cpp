#include "host/analysis/timeline/lane_history.hpp"

#include <algorithm>
#include <limits>

namespace streamjam {
namespace {

class LaneFollower {
 public:
  LaneFollower(const Plan& plan, const LaneHistory& lane, double now, Tracks& tracks,
               std::vector<TimedWork>& timed)
      : plan_(plan), lane_(lane), now_(now), tracks_(tracks), timed_(timed), copies_left_(plan.spans_kept) {}

  void follow() {
    if (lane_.has_all_calls) busy_until_ = std::numeric_limits<double>::lowest();
    for (const LaneHistory::Call& call : lane_.calls) {
      if (!follow_call(call)) return;
    }
  }

 private:
  Timeline::Span& span_at(Index index) { return tracks_.timeline.spans[index]; }

  /// These return false at the first work that had not started.
  bool follow_call(const LaneHistory::Call& call) {
    const Op& op = *call.op;
    if (!queues_work(op.kind)) {
      if (!span_at(call.span).is_open) end_copies(span_at(call.span).end);
      behind_ = nullptr;
      return true;
    }
    if (op.kernels > 0 && reached(lane_.first_kernel, call.kernels_before + op.kernels)) {
      forget_the_past();
      return true;
    }
    if (op.kind != OpKind::graph_launch) return follow_work(op, call);
    return std::ranges::all_of(plan_.graphs[op.object].nodes, [&](const Plan::GraphNode& node) {
      return follow_work(plan_.ops[node.op], {&op, call.span, call.kernels_before + node.kernels_before,
                                              call.callbacks_before + node.callbacks_before});
    });
  }

  bool follow_work(const Op& op, const LaneHistory::Call& call) {
    const bool is_kernel = op.kind == OpKind::launch && op.kernels > 0;
    if (!is_kernel && op.kind != OpKind::callback) {
      if (op.kind == OpKind::copy) add_copy(op, call.span);
      if (op.kind != OpKind::record) behind_ = &op;
      return true;
    }
    if (is_kernel ? reached(call.kernels_before, lane_.kernels_started)
                  : reached(call.callbacks_before, lane_.callbacks_started)) {
      mark_queued(op, call);
      return false;
    }
    if (const Index span = is_kernel ? span_of_kernel(call) : span_of_callback(call); span != no_index) {
      add_timed(op, span, call.span);
    } else {
      forget_the_past();
    }
    return true;
  }

  [[nodiscard]] Index span_of_kernel(const LaneHistory::Call& call) const {
    if (!reached(call.kernels_before, lane_.first_kernel)) return no_index;
    return lane_.first_kernel_span + (call.kernels_before - lane_.first_kernel);
  }

  [[nodiscard]] Index span_of_callback(const LaneHistory::Call& call) const {
    const auto found = lane_.callbacks.find(call.callbacks_before);
    return found == lane_.callbacks.end() ? no_index : found->second;
  }

  void add_timed(const Op& op, Index index, Index call) {
    Timeline::Span& span = span_at(index);
    span.from = call;
    end_copies(span.begin);
    TimedWork& work = timed_.emplace_back(TimedWork{.op = &op, .span = index, .behind = behind_});
    if (busy_until_) work.ready = std::max(*busy_until_, span_at(call).end);
    busy_until_ = span.end;
    is_running_ = span.is_open;
    behind_ = op.kind == OpKind::callback ? &op : nullptr;
  }

  /// Until later work or a sync shows that the copy has ended, it may last until now.
  void add_copy(const Op& op, Index call) {
    if (!busy_until_ || is_running_ || copies_left_ == 0) return;
    --copies_left_;
    const Index index = tracks_.add_work(op, std::max(*busy_until_, span_at(call).begin), now_, false);
    span_at(index).from = call;
    span_at(index).is_inferred = true;
    copies_.push_back(index);
    const Transfer& transfer = op.work.transfer;
    // cudaMemcpy may return before pageable memory has reached the device.
    const bool ends_in_call =
        !transfer.async && (transfer.direction == Direction::to_host || !transfer.pageable);
    if (ends_in_call) end_copies(span_at(call).end);
  }

  void end_copies(double time) {
    for (const Index copy : copies_) span_at(copy).end = std::max(time, span_at(copy).begin);
    copies_.clear();
  }

  /// The span of some work has been overwritten, so nothing says when it ended.
  void forget_the_past() {
    busy_until_.reset();
    behind_ = nullptr;
  }

  void mark_queued(const Op& op, const LaneHistory::Call& call) {
    const auto last =
        std::ranges::find_if(lane_.calls.rbegin(), lane_.calls.rend(),
                             [](const LaneHistory::Call& one) { return queues_work(one.op->kind); });
    const std::uint32_t given = last->kernels_before + last->op->kernels;
    tracks_.add_queued(op, call.span, given - call.kernels_before - op.kernels, now_);
  }

  const Plan& plan_;
  const LaneHistory& lane_;
  double now_;
  Tracks& tracks_;
  std::vector<TimedWork>& timed_;
  /// A graph can hold very many copies, so their spans are limited as those of kernels are.
  std::uint64_t copies_left_;
  /// When the lane's last timed work ended, if that is known.
  std::optional<double> busy_until_;
  bool is_running_ = false;
  const Op* behind_ = nullptr;
  /// The copies that are not yet known to have ended.
  std::vector<Index> copies_;
};

}  // namespace

void follow_lane(const Plan& plan, const LaneHistory& lane, double now, Tracks& tracks,
                 std::vector<TimedWork>& timed) {
  LaneFollower(plan, lane, now, tracks, timed).follow();
}

}  // namespace streamjam
