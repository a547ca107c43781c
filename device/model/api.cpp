#include "device/model/api.hpp"

#include <algorithm>
#include <ranges>
#include <utility>

namespace streamjam::model {

Api::Api(const Plan& plan)
    : plan_(&plan),
      callers_(plan.threads.size()),
      first_uses_(plan),
      events_(plan.events.size()),
      is_stream_locked_(plan.streams.size()) {
  holders_.at(static_cast<Index>(Lock::none)) = callers_.size();
}

void Api::grow() {
  holders_.at(static_cast<Index>(Lock::none)) += plan_->threads.size() - callers_.size();
  callers_.resize(plan_->threads.size());
  is_stream_locked_.resize(plan_->streams.size());
  first_uses_.grow();
}

void Api::enter(const Request& request) {
  callers_[request.op->thread] = {.stage = Stage::needs_lock, .request = request};
}

bool Api::advance(Index thread, Gpu& gpu, Surroundings& surroundings) {
  Caller& caller = callers_[thread];
  const Op& op = *caller.request.op;
  const Rules& rules = plan_->rules;
  if (caller.stage == Stage::needs_lock) {
    caller.call = first_uses_.call_of(op);
    if (is_locked_out(op, caller.call)) return false;
    caller.stage = Stage::outside;
    check_captures(op, caller.call);
    hold(caller, plan_->claim_of(op, caller.call));
    if (rules.of(caller.call).device_wait == DeviceWait::call) caller.awaited = gpu.all_work();
    caller.stage = Stage::drains_device;
  }
  if (caller.stage == Stage::drains_device) {
    if (!gpu.has_reached(caller.awaited)) return false;
    caller.stage = Stage::needs_room;
  }
  if (caller.stage == Stage::needs_room) {
    if (queues_work(op.kind) && !gpu.has_room(op)) return false;
    take_effect(caller, gpu, surroundings);
    caller.stage = Stage::awaits_work;
  }
  if (!gpu.has_reached(caller.awaited)) return false;
  hold(caller, {});
  caller.stage = Stage::outside;
  return true;
}

bool Api::can_advance(Index thread, const Gpu& gpu) const {
  const Caller& caller = callers_[thread];
  const Op& op = *caller.request.op;
  if (caller.stage == Stage::needs_lock) return !is_locked_out(op, first_uses_.call_of(op));
  return caller.stage == Stage::needs_room ? gpu.has_room(op) : gpu.has_reached(caller.awaited);
}

const Mark* Api::awaited_by(Index thread, const Gpu& gpu) const {
  for (const Mark& mark : std::views::reverse(callers_[thread].awaited)) {
    if (!gpu.has_reached(mark)) return &mark;
  }
  return nullptr;
}

void Api::add_caller(Digest& digest, Index thread, const Gpu& gpu, const Naming& naming) const {
  const Caller& caller = callers_[thread];
  digest.add(caller.stage);
  if (caller.stage == Stage::outside || caller.stage == Stage::needs_lock) return;
  digest.add(caller.call, caller.held.holds);
  gpu.add_marks(digest, caller.awaited, naming);
}

bool Api::is_locked_out(const Op& op, Call call) const {
  const Claim claim = plan_->claim_of(op, call);
  const auto stops_it = [&](Lock lock) {
    return holders_.at(static_cast<Index>(lock)) > 0 && claim.is_stopped_by(lock);
  };
  return std::ranges::any_of(enum_values<Lock>, stops_it) ||
         (claim.stream != no_index && is_stream_locked_[claim.stream]);
}

void Api::hold(Caller& caller, Claim claim) {
  if (claim.holds == Lock::none) claim.stream = no_index;
  const Claim before = std::exchange(caller.held, claim);
  --holders_.at(static_cast<Index>(before.holds));
  ++holders_.at(static_cast<Index>(claim.holds));
  if (before.stream != no_index) is_stream_locked_[before.stream] = false;
  if (claim.stream != no_index) is_stream_locked_[claim.stream] = true;
}

void Api::check_captures(const Op& op, Call call) const {
  for (const OpenCapture& capture : captures_) {
    if (const auto error = capture.error_for(*plan_, op, call)) throw DriverError(*error);
  }
}

void Api::take_effect(Caller& caller, Gpu& gpu, Surroundings& surroundings) {
  const Op& op = *caller.request.op;
  const Rules& rules = plan_->rules;
  first_uses_.note(op);
  if (queues_work(op.kind)) {
    if (rules.of(caller.call).device_wait == DeviceWait::fence) gpu.fence();
    const Mark mark = gpu.submit(caller.request, op.kind == OpKind::wait_event ? events_[op.object] : Marks(),
                                 surroundings);
    if (op.kind == OpKind::record) events_[op.object] = {mark};
    if (op.kind == OpKind::copy && rules.call_waits_for(op.work.transfer)) {
      const bool is_staged = rules.only_syncs_first(op.work.transfer, plan_->streams[op.stream].traits.kind);
      caller.awaited = {{mark.stream, mark.submissions - (is_staged ? 1 : 0)}};
    }
    if (rules.blocks_after_launch(caller.call)) {
      const StreamTraits& stream = plan_->streams[op.stream].traits;
      caller.awaited = rules.blocks_for_all_work(stream) ? gpu.all_work() : Marks{mark};
      hold(caller, rules.claim_after_launch(caller.call, op.stream, stream.kind));
    }
    return;
  }
  switch (row_of(caller.call).waits_for) {
    case SyncScope::nothing: break;
    case SyncScope::stream: caller.awaited = gpu.work_in(op.stream); break;
    case SyncScope::event: caller.awaited = events_[op.object]; break;
    case SyncScope::device: caller.awaited = gpu.all_work(); break;
  }
  if (op.kind == OpKind::begin_capture) captures_.push_back(OpenCapture::begun_by(*plan_, op));
  if (op.kind == OpKind::end_capture)
    std::erase_if(captures_, [&](const OpenCapture& capture) { return capture.thread == op.thread; });
}

}  // namespace streamjam::model
