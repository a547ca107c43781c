#include "device/model/gpu.hpp"

#include <algorithm>
#include <ranges>
#include <utility>

namespace streamjam::model {

Gpu::Gpu(const Plan& plan) : plan_(&plan), streams_(plan.streams.size()), sms_(plan.rules.profile()) {
  for (const auto kind : all_queue_kinds) {
    queues_.insert(queues_.end(), plan.rules.queue_count(kind), {.kind = kind});
  }
}

/// A stream stays in its queue while it has work there. Otherwise it takes an empty one, if there is one.
/// A callback that has nothing to wait for needs none.
Gpu::Queues Gpu::queues_for(const Op& op) const {
  const auto kind = plan_->rules.queue_of(op.work);
  if (!kind || (op.kind == OpKind::callback && !must_wait_in(op.stream))) return {};
  const Stream& stream = streams_[op.stream];
  if (stream.queued.at(static_cast<Index>(*kind)) > 0) return {stream.queue.at(static_cast<Index>(*kind))};
  Queues shared;
  for (Index queue = 0; queue < queues_.size(); ++queue) {
    if (queues_[queue].kind != *kind) continue;
    if (queues_[queue].work.empty()) return {queue};
    shared.push_back(queue);
  }
  const auto is_full = [&](Index queue) {
    return plan_->rules.is_queue_full({.launches = queues_[queue].slots});
  };
  if (!std::ranges::all_of(shared, is_full))
    shared.erase(std::ranges::remove_if(shared, is_full).begin(), shared.end());
  return shared;
}

bool Gpu::must_wait_in(Index stream) const {
  return !has_reached(fence_) || std::ranges::any_of(busy_, [&](Index other) {
    return other == stream ||
           Rules::legacy_orders(plan_->streams[stream].traits.kind, plan_->streams[other].traits.kind);
  });
}

bool Gpu::takes_callback_slot(const Op& op) const {
  const auto& pending = streams_[op.stream].pending;
  return Rules::takes_callback_slot(
      op.work.kind, pending.empty() ? std::nullopt : std::optional(pending.back().request.op->work.kind));
}

bool Gpu::has_room(const Op& op) const {
  const Rules& rules = plan_->rules;
  if (rules.is_staging_full(staging_, rules.staging_of(op.work))) return false;
  const auto queues = queues_for(op);
  return queues.empty() || !takes_launch_slot(op.work.kind) ||
         !rules.is_queue_full({queues_[queues.front()].slots, streams_[op.stream].callback_slots});
}

Mark Gpu::submit(const Request& request, Marks after, Surroundings& surroundings) {
  const Op& op = *request.op;
  Stream& stream = streams_[op.stream];
  const Mark mark{op.stream, stream.finished + stream.pending.size() + 1};

  if (has_reached(fence_)) fence_.clear();
  after.insert(after.end(), fence_.begin(), fence_.end());
  const StreamKind kind = plan_->streams[op.stream].traits.kind;
  // Only the legacy stream, which comes first, is ordered against more than one other.
  for (const Index other : busy_) {
    if (kind != StreamKind::legacy && other != Plan::legacy_stream) break;
    if (other != op.stream && Rules::legacy_orders(kind, plan_->streams[other].traits.kind)) {
      after.push_back(end_of(other));
    }
  }

  Submission submission{
      .request = request, .after = std::move(after), .takes_callback_slot = takes_callback_slot(op)};
  if (const auto queues = queues_for(op); !queues.empty()) {
    submission.queue = queues[queues.size() == 1 ? 0 : surroundings.choose(queues.size())];
    HardwareQueue& queue = queues_[submission.queue];
    queue.work.push_back(mark);
    queue.slots += takes_launch_slot(op.work.kind) ? 1 : 0;

    stream.queue.at(static_cast<Index>(queue.kind)) = submission.queue;
    ++stream.queued.at(static_cast<Index>(queue.kind));
  }
  const Staging staged = plan_->rules.staging_of(op.work);
  staging_.inline_bytes += staged.inline_bytes;
  staging_.buffers += staged.buffers;
  stream.callback_slots += submission.takes_callback_slot ? 1 : 0;
  stream.pending.push_back(std::move(submission));
  busy_.insert(op.stream);
  if (stream.pending.size() == 1) update_candidacy(op.stream);
  ++submissions_;
  return mark;
}

void Gpu::submit_node(const Request& request) {
  const Index stream = request.op->stream;
  streams_[stream].pending.push_back({.request = request});
  busy_.insert(stream);
  update_candidacy(stream);
}

Marks Gpu::work_in(Index stream) const {
  Marks marks = all_work();
  std::erase_if(marks, [&](const Mark& mark) {
    return mark.stream != stream &&
           !Rules::sync_covers(plan_->streams[stream].traits.kind, plan_->streams[mark.stream].traits.kind);
  });
  return marks;
}

Marks Gpu::all_work() const {
  Marks marks;
  for (const Index stream : busy_) marks.push_back(end_of(stream));
  return marks;
}

bool Gpu::has_reached(const Marks& marks) const {
  // From the back, since work tends to finish in order.
  return std::ranges::all_of(std::views::reverse(marks), [&](const Mark& mark) { return has_reached(mark); });
}

Task Gpu::task_of(Index stream) const {
  const Request& request = streams_[stream].pending.front().request;
  if (request.op->kind != OpKind::graph_launch) return {request};
  const Plan::GraphNode& node = plan_->graphs[request.op->object].nodes[streams_[stream].node];
  return {
      {&plan_->ops[node.op], node.ordinal_in(request.ordinal), request.kernels_before + node.kernels_before},
      node.reports_finish};
}

bool Gpu::leads_its_queue(Index stream) const {
  const Index queue = streams_[stream].pending.front().queue;
  return queue == no_index || queues_[queue].work.front().stream == stream;
}

bool Gpu::can_start(Index stream) const {
  const Stream& state = streams_[stream];
  return !state.running && has_reached(state.pending.front().after);
}

bool Gpu::can_finish(Index stream, const Conditions& conditions) const {
  const Stream& state = streams_[stream];
  if (!state.running || !state.has_begun) return false;
  const Task task = task_of(stream);
  return (task.op->kind != OpKind::launch || !state.resident.empty()) && conditions.may_end(task);
}

void Gpu::list_enabled(const Conditions& conditions, std::vector<Transition>& enabled) const {
  enabled.clear();
  for (const Index stream : candidates_) {
    const bool callback_gets_thread =
        awaits_thread(stream) && running_callbacks_ < plan_->rules.profile().callback_threads;
    if (can_start(stream) || callback_gets_thread) {
      enabled.push_back({Transition::Kind::start, stream});
    } else if (can_finish(stream, conditions)) {
      enabled.push_back({Transition::Kind::finish, stream});
    }
  }
}

void Gpu::apply(Transition transition, Surroundings& surroundings) {
  if (transition.kind == Transition::Kind::start) {
    start(transition.stream, surroundings);
  } else {
    finish(transition.stream, surroundings);
  }
  place_blocks(surroundings);
  update_candidacy(transition.stream);
}

void Gpu::update_candidacy(Index stream) {
  const Stream& state = streams_[stream];
  const bool awaits_sm = state.blocks_to_place > 0 && state.resident.empty();
  if (!state.pending.empty() && !awaits_sm && leads_its_queue(stream)) {
    candidates_.insert(stream);
  } else {
    candidates_.erase(stream);
  }
}

void Gpu::leave_queue(Index stream) {
  Submission& first = streams_[stream].pending.front();
  if (first.queue == no_index) return;
  HardwareQueue& queue = queues_[std::exchange(first.queue, no_index)];
  queue.work.pop_front();
  queue.slots -= takes_launch_slot(first.request.op->work.kind) ? 1 : 0;
  if (!queue.work.empty() && queue.work.front().stream != stream) update_candidacy(queue.work.front().stream);

  --streams_[stream].queued.at(static_cast<Index>(queue.kind));
}

void Gpu::start(Index stream, Surroundings& surroundings) {
  Stream& state = streams_[stream];
  const Task task = task_of(stream);
  const bool was_ready = std::exchange(state.running, true);
  if (!row_of(task.op->work.kind).blocks_queue_until_end) leave_queue(stream);
  if (task.op->kind == OpKind::launch) {
    state.blocks_to_place = task.op->work.shape.grid;
    const auto priority_of = [&](Index other) { return plan_->streams[other].traits.priority; };
    placing_.insert(std::ranges::upper_bound(placing_, priority_of(stream), {}, priority_of), stream);
    return;
  }
  if (task.op->kind == OpKind::callback) {
    if (!was_ready) return;
    ++running_callbacks_;
  }
  state.has_begun = true;
  surroundings.started(task);
}

void Gpu::finish(Index stream, Surroundings& surroundings) {
  Stream& state = streams_[stream];
  const Task task = task_of(stream);
  if (task.op->kind == OpKind::launch) {
    sms_.release(task.op->work.shape, std::exchange(state.resident, {}));
    if (state.blocks_to_place > 0) return;
    --resident_kernels_;
  }
  if (task.op->kind == OpKind::callback) --running_callbacks_;
  leave_queue(stream);
  state.running = state.has_begun = false;
  surroundings.finished(task);

  const Submission& first = state.pending.front();
  const Op& op = *first.request.op;
  if (op.kind == OpKind::graph_launch && ++state.node < plan_->graphs[op.object].nodes.size()) return;
  const Staging staged = plan_->rules.staging_of(op.work);
  staging_.inline_bytes -= staged.inline_bytes;
  staging_.buffers -= staged.buffers;
  state.callback_slots -= first.takes_callback_slot ? 1 : 0;
  state.node = 0;
  state.pending.pop_front();
  ++state.finished;
  if (state.pending.empty()) busy_.erase(stream);
}

/// A kernel that cannot place all its blocks keeps the kernels behind it off the SMs that it may use.
void Gpu::place_blocks(Surroundings& surroundings) {
  std::vector<SmRange> claimed;
  auto next = placing_.begin();
  const auto all_sms = plan_->rules.profile().device.sms;
  while (next != placing_.end() && (claimed.empty() || claimed.back().count < all_sms)) {
    const Index stream = *next++;
    Stream& state = streams_[stream];
    const SmRange range = plan_->streams[stream].traits.sms;
    if (std::ranges::any_of(claimed, [&](SmRange other) { return other.overlaps(range); })) continue;
    const Task task = task_of(stream);
    if (state.has_begun || resident_kernels_ < plan_->rules.profile().resident_kernels) {
      if (const auto placed = sms_.place(task.op->work.shape, state.blocks_to_place, range);
          !placed.empty()) {
        if (!std::exchange(state.has_begun, true)) {
          ++resident_kernels_;
          surroundings.started(task);
        }
        state.resident.insert(state.resident.end(), placed.begin(), placed.end());
        state.blocks_to_place -= placed.size();
        surroundings.blocks_placed(task, placed, state.blocks_to_place == 0);
        update_candidacy(stream);
      }
    }
    if (state.blocks_to_place > 0) claimed.push_back(range);
  }
  const auto is_placed = [&](Index stream) { return streams_[stream].blocks_to_place == 0; };
  placing_.erase(std::remove_if(placing_.begin(), next, is_placed), next);
}

}  // namespace streamjam::model
