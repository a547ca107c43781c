#include "host/harness/watchdog/lane_reader.hpp"

#include <algorithm>

#include "common/plan/empty_kernels.hpp"

namespace streamjam {
namespace {

using Progress = Snapshot::Progress;

class LaneReader {
 public:
  LaneReader(const Journal& journal, Index lane, std::vector<Snapshot::Work>& work)
      : journal_(journal), plan_(journal.plan()), lane_(lane), work_(work), first_(work.size()) {}

  /// Goes from the newest work back to the first that is known to have begun.
  std::optional<RunningCallback> read() {
    const auto ring = journal_.ring(lane_);
    const auto submitted = load(journal_.lanes[lane_].submitted);
    const LaneProgress& live = journal_.progress[lane_];
    seen_ = {load(live.started),           load(live.resident),          load(live.finished), 0,
             load(live.callbacks_started), load(live.callbacks_finished)};
    const Ticket synced = journal_.finished_until(lane_);

    for (auto number = submitted; number-- > 0;) {
      const Submission& slot = ring[number & (ring.size() - 1)];
      // A streak's count is final once it has returned, so that is read first.
      const Ticket returned = load(slot.returned);
      const Submission entry{load(slot.op),        load(slot.call),           load(slot.ordinal),
                             load(slot.count),     load(slot.kernels_before), load(slot.callbacks_before),
                             load(slot.op_stride), load(slot.entered),        returned,
                             load(slot.record)};
      const bool may_be_overwritten = load(journal_.lanes[lane_].submitted) >= number + ring.size();
      if (may_be_overwritten || entry.returned < synced || !add_submission(entry)) break;
    }
    std::reverse(work_.begin() + static_cast<std::ptrdiff_t>(first_), work_.end());
    if (running_callback_) running_callback_->work = first_;
    return running_callback_;
  }

 private:
  /// Each of these returns whether earlier work may be pending.
  bool add_submission(const Submission& entry) {
    const Op& op = plan_.ops[entry.op];
    if (op.kind == OpKind::graph_launch) return add_graph(op, entry);
    // Empty kernels never show their end, so all of a long run would seem pending. The last stands for them.
    const std::uint32_t first = is_empty_kernel(op) && entry.count > 0 ? entry.count - 1 : 0;
    for (auto launch = entry.count; launch-- > first;) {
      Submission task = entry;
      task.ordinal += std::uint64_t{launch} * (1 - entry.op_stride);
      task.kernels_before += launch;
      if (launch + 1 < entry.count) task.returned = entry.entered;
      if (!add_task(plan_.ops[entry.op + (launch * entry.op_stride)], task, 0, 1)) return false;
    }
    return true;
  }

  bool add_graph(const Op& op, const Submission& entry) {
    const auto& nodes = plan_.graphs[op.object].nodes;
    for (Index end = nodes.size(); end > 0;) {
      // Silent nodes of one op go with the node that reports for them.
      Index begin = end - 1;
      while (begin > 0 && !nodes[begin - 1].reports_finish && nodes[begin - 1].op == nodes[begin].op) --begin;
      const Plan::GraphNode& last = nodes[end - 1];
      Submission task = entry;
      task.ordinal = last.ordinal_in(entry.ordinal);
      task.kernels_before += last.kernels_before;
      task.callbacks_before += last.callbacks_before;
      if (!add_task(plan_.ops[last.op], task, begin, end - begin)) return false;
      end = begin;
    }
    return true;
  }

  [[nodiscard]] bool has_finished(const Op& op, const Submission& task) const {
    switch (op.work.kind) {
      case WorkKind::kernel: return op.kernels > 0 && reached(seen_.finished, task.kernels_before + 1);
      case WorkKind::callback: return reached(seen_.callbacks_finished, task.callbacks_before + 1);
      case WorkKind::write_value: return journal_.has_shown_its_end(op, task);
      case WorkKind::record: return task.returned == load(journal_.events[op.object].finished);
      case WorkKind::copy: return !op.work.transfer.async && task.returned != never;
      case WorkKind::memset:
      case WorkKind::wait_event:
      case WorkKind::wait_value: break;
    }
    return false;
  }

  [[nodiscard]] Progress progress_of(const Op& op, const Submission& task) const {
    switch (op.work.kind) {
      case WorkKind::kernel:
        if (op.kernels == 0) return Progress::unseen;
        if (!op.kernel.reports_start || seen_.started != task.kernels_before + 1)
          return Progress::not_started;
        return seen_.resident == seen_.started ? Progress::started : Progress::partly_started;
      case WorkKind::callback:
        return reached(seen_.callbacks_started, task.callbacks_before + 1) ? Progress::started
                                                                           : Progress::not_started;
      case WorkKind::write_value: return Progress::not_started;
      case WorkKind::wait_value:
        return journal_.has_shown_its_end(op, task) ? Progress::unseen : Progress::not_started;
      case WorkKind::copy:
      case WorkKind::memset:
      case WorkKind::record:
      case WorkKind::wait_event: break;
    }
    return Progress::unseen;
  }

  bool add_task(const Op& op, const Submission& task, Index node, std::uint64_t copies) {
    if (has_finished(op, task)) return false;
    Snapshot::Work item{.traits = op.work,
                        .name = op.name,
                        .written = op.written,
                        .place = {plan_.file, op.position.line},
                        .stream = op.stream,
                        .submitter = op.thread,
                        .lane = lane_,
                        .call = static_cast<Call>(task.call),
                        .entered = task.entered,
                        .returned = task.returned,
                        .round = op.round_if_in_loop(task.ordinal),
                        .copies = copies,
                        .node = node,
                        .progress = progress_of(op, task),
                        .record = task.record};
    if (op.waits != no_index) item.waits = {op.waits, task.ordinal * op.count};
    if (op.kernel.announces != no_index && item.progress != Progress::started)
      item.announces = {op.kernel.announces};
    if (op.kind == OpKind::callback && !item.has_started()) {
      item.raises_at_end = op.raises;
    } else if (op.sets.flag != no_index) {
      item.raises_at_end = {op.sets};
    }
    if (op.kind == OpKind::record || op.kind == OpKind::wait_event) item.event = op.object;
    if (op.kind == OpKind::callback && item.has_started()) running_callback_ = {no_index, &op, task.ordinal};
    return !work_.emplace_back(std::move(item)).has_started();
  }

  const Journal& journal_;
  const Plan& plan_;
  Index lane_;
  std::vector<Snapshot::Work>& work_;
  Index first_;
  LaneProgress seen_{};
  std::optional<RunningCallback> running_callback_;
};

}  // namespace

std::optional<RunningCallback> read_lane(const Journal& journal, Index lane,
                                         std::vector<Snapshot::Work>& work) {
  return LaneReader(journal, lane, work).read();
}

}  // namespace streamjam
