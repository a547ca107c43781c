#include "host/harness/pool/lane_writer.hpp"

#include <boost/align/align_up.hpp>

namespace streamjam {

/// Keeps one slot spare, so that a reader can tell which entries were not overwritten under it.
bool LaneWriter::has_room() {
  if (submissions_ + 1 < ring_.size()) return true;
  const Submission& oldest = slot(submissions_ + 1);
  if (load(oldest.count) == 0) return true;
  const Op& op = journal_.plan().ops[load(oldest.op)];
  // The GPU keeps writing the lane's progress, so reading that for every launch would miss the cache.
  if (op.kind == OpKind::launch && reached(known_finished_, load(oldest.kernels_before) + load(oldest.count)))
    return true;
  known_finished_ = load(journal_.progress[lane_].finished);
  return journal_.has_shown_its_end(op, oldest);
}

void LaneWriter::rewind_if_drained() {
  if (submissions_ == 0 || load(slot(submissions_ - 1).returned) >= journal_.finished_until(lane_)) return;
  submissions_ = boost::alignment::align_up(submissions_, ring_.size());
  store(journal_.lanes[lane_].submitted, submissions_);
}

Submission& LaneWriter::open(Index op, std::uint64_t ordinal, Call call, Ticket entered, Ticket record,
                             std::uint32_t op_stride) {
  Submission& entry = slot(submissions_);
  store(entry.op, static_cast<std::uint32_t>(op));
  store(entry.call, static_cast<std::uint32_t>(call));
  store(entry.ordinal, ordinal);
  store(entry.count, 1);
  store(entry.kernels_before, kernels_);
  store(entry.callbacks_before, callbacks_);
  store(entry.op_stride, op_stride);
  store(entry.entered, entered);
  store(entry.returned, never);
  store(entry.record, record);
  store(journal_.lanes[lane_].submitted, ++submissions_);
  return entry;
}

void LaneWriter::close(Submission& submission, const Op& op, Ticket returned) {
  store(submission.returned, returned);
  kernels_ += op.kernels * load(submission.count);
  callbacks_ += op.callbacks;
}

}  // namespace streamjam
