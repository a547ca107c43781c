#include "host/harness/pool/step_writer.hpp"

#include <algorithm>

#include "common/plan/empty_kernels.hpp"

namespace streamjam {

std::uint64_t StepWriter::begin_host_step(const Op& op, std::uint64_t ordinal) {
  std::uint64_t raised_to = 0;
  if (op.sets.flag != no_index)
    raised_to = ++std::atomic_ref(journal_.flag_words[journal_.plan().flags[op.sets.flag].host_word()]);
  store(journal_.ops[op.id].executions, ordinal);
  enter(op.id, ordinal);
  return raised_to;
}

Request StepWriter::begin_call(const Op& op, std::uint64_t ordinal, Call call) {
  const bool follows_event = op.kind == OpKind::wait_event || op.kind == OpKind::sync_event;
  const Ticket record = follows_event ? load(journal_.events[op.object].recorded) : 0;
  const Ticket entered = journal_.tickets->take();
  Request request{&op, ordinal};
  if (queues_work(op.kind)) {
    LaneWriter& lane = lanes_[op.lane];
    lane.rewind_if_drained();
    request = lane.request_for(op, ordinal);
    submission_ = &lane.open(op.id, ordinal, call, entered, record);
  }
  store(journal_.ops[op.id].executions, ordinal);
  enter_call(op.id, ordinal, call, entered, record);
  return request;
}

void StepWriter::end_step(const Op& op) {
  if (queues_work(op.kind)) {
    const Ticket returned = journal_.tickets->take();
    lanes_[op.lane].close(*submission_, op, returned);
    if (op.kind == OpKind::record) store_if_later(journal_.events[op.object].recorded, returned);
  }
  // Copies and events show no end of their own, but a call that waited for them does.
  if (op.kind == OpKind::sync_device) store_if_later(journal_.device->finished_until, load(record_.entered));
  if (op.kind == OpKind::sync_stream)
    store_if_later(journal_.streams[op.stream].finished_until, load(record_.entered));
  if (op.kind == OpKind::sync_event)
    store_if_later(journal_.events[op.object].finished, load(record_.record));
  leave();
}

std::uint32_t StepWriter::launch_again(Driver& driver, const Op& op, std::uint64_t ordinal,
                                       std::uint64_t most) {
  const std::uint32_t launches = launch_streak(driver, op, op.id, ordinal, most, 0);
  store(journal_.ops[op.id].executions, ordinal + launches - 1);
  return launches;
}

std::uint32_t StepWriter::launch_steps(Driver& driver, const Op& op, std::uint64_t most) {
  const std::uint64_t ordinal = load(journal_.ops[op.id].executions) + 1;
  std::uint32_t done = 0;
  // Other threads often end a streak. Empty kernels are all the same, so the first op then stands in for the
  // next, which would miss the cache.
  do {
    const std::uint32_t launches = launch_streak(driver, op, op.id + done, ordinal, most - done, 1);
    for (OpRecord& record : journal_.ops.subspan(op.id + done, launches)) store(record.executions, ordinal);
    done += launches;
  } while (done < most && is_empty_kernel(op) && lanes_[op.lane].has_room());
  return done;
}

std::uint32_t StepWriter::launch_streak(Driver& driver, const Op& op, Index first, std::uint64_t ordinal,
                                        std::uint64_t most, std::uint32_t op_stride) {
  // Kernel numbers wrap around, so one ring must never span half of their range.
  constexpr std::uint64_t longest_streak = 1U << 12U;
  LaneWriter& lane = lanes_[op.lane];
  const Ticket entered = journal_.tickets->peek();
  Submission& submission = lane.open(first, ordinal, op.call, entered, 0, op_stride);
  enter_call(first, ordinal, op.call, entered, 0);

  Streak streak(*journal_.tickets, submission, record_,
                static_cast<std::uint32_t>(std::min(most, longest_streak)));
  driver.launch_streak(lane.request_for(op, ordinal), streak);

  lane.close(submission, op, journal_.tickets->peek());
  leave();
  return streak.launches();
}

void StepWriter::enter_call(Index op, std::uint64_t ordinal, Call call, Ticket entered, Ticket record) {
  store(record_.call, static_cast<std::uint32_t>(call));
  store(record_.entered, entered);
  store(record_.record, record);
  enter(op, ordinal);
}

void StepWriter::enter(Index op, std::uint64_t ordinal) {
  store(record_.op, static_cast<std::uint32_t>(op));
  store(record_.ordinal, ordinal);
  store(record_.turns, load(record_.turns) + 1);
}

}  // namespace streamjam
