#include "common/journal/journal.hpp"

#include <unistd.h>

#include <boost/align/align_up.hpp>

#include <algorithm>
#include <bit>

#include "common/base/limits.hpp"

namespace streamjam {
namespace {

/// Hands out consecutive arrays. With no memory it only adds up their sizes.
class Layout {
 public:
  explicit Layout(std::span<std::byte> memory) : memory_(memory) {}

  template <typename Record>
  std::span<Record> take(std::size_t count) {
    constexpr std::size_t cache_line = 64;
    const auto start = align(std::max(alignof(Record), cache_line));
    used_ += count * sizeof(Record);
    if (memory_.empty()) return {};
    return {reinterpret_cast<Record*>(memory_.data() + start), count};
  }

  std::size_t align(std::size_t boundary) { return used_ = boost::alignment::align_up(used_, boundary); }

 private:
  std::span<std::byte> memory_;
  std::size_t used_ = 0;
};

/// Room for a full launch queue of each kind. Events and callbacks take no slot in that, so they get more.
std::size_t ring_size(const Plan& plan, const Plan::Lane& lane) {
  const auto room =
      std::max(4 * plan.rules.queue_depth(), lane.has_unlimited_work ? limits::unfinished_calls : 0);
  return std::bit_ceil(std::min(lane.submissions + 2, room));
}

/// A power of two, so that a kernel finds its place with a mask.
std::size_t span_ring_size(const Plan& plan, std::uint64_t spans) {
  return plan.spans_kept == 0 ? 0 : std::bit_ceil(std::min(spans, plan.spans_kept));
}

template <std::size_t Size>
void copy_text(std::array<char, Size>& field, std::string_view value) {
  field.at(value.copy(field.data(), Size - 1)) = '\0';
}

}  // namespace

std::size_t Journal::bytes_for(const Plan& plan) {
  return Journal(plan, {}).bytes_;
}

Journal::Journal(const Plan& plan, std::span<std::byte> memory) : plan_(&plan) {
  const auto page = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
  Layout layout(memory);
  control = layout.take<Control>(1).data();
  fault = layout.take<Fault>(1).data();
  figures = layout.take<GpuFigures>(1).data();
  progress = layout.take<LaneProgress>(plan.lanes.size());
  gates = layout.take<LaneGate>(plan.lanes.size());
  flag_words = layout.take<std::uint32_t>(plan.flag_words);
  lane_spans = layout.take<LaneSpans>(plan.spans_kept > 0 ? plan.lanes.size() : 0);
  for (const Plan::Lane& lane : plan.lanes)
    kernel_spans_.push_back(layout.take<KernelSpan>(span_ring_size(plan, lane.kernels)));
  gpu_pages_ = memory.first(std::min(layout.align(page), memory.size()));

  run = layout.take<RunRecord>(1).data();
  tickets = layout.take<Tickets>(1).data();
  actors = layout.take<ActorRecord>(plan.actors);
  lanes = layout.take<LaneRecord>(plan.lanes.size());
  streams = layout.take<SyncRecord>(plan.streams.size());
  device = layout.take<SyncRecord>(1).data();
  events = layout.take<EventRecord>(plan.events.size());
  mutex_owners = layout.take<Index>(plan.mutexes.size());
  ops = layout.take<OpRecord>(plan.ops.size());
  for (const Plan::Lane& lane : plan.lanes) rings_.push_back(layout.take<Submission>(ring_size(plan, lane)));
  std::vector<std::uint64_t> steps(plan.actors);
  for (const Plan::Routine& routine : plan.routines) {
    for (const Index op : routine) steps[plan.ops[op].actor] += plan.ops[op].total;
  }
  for (const Op& op : plan.ops) {
    if (op.kind == OpKind::callback) steps[plan.lanes[op.lane].callback_actor] += op.total;
  }
  for (const auto count : steps) step_spans_.push_back(layout.take<StepSpan>(span_ring_size(plan, count)));
  bytes_ = layout.align(page);
}

std::uint64_t Journal::flag_value(Index flag) const {
  std::uint64_t value = 0;
  for (const auto& word : flag_words.subspan(plan_->flags[flag].first_word, plan_->flags[flag].words)) {
    value += load(word);
  }
  return value;
}

Ticket Journal::finished_until(Index lane) const {
  return std::max(load(device->finished_until), load(streams[plan_->lanes[lane].stream].finished_until));
}

bool Journal::has_shown_its_end(const Op& op, const Submission& submission) const {
  const auto ordinal = load(submission.ordinal);
  if (op.kind == OpKind::wait_value) return flag_value(op.waits) >= ordinal * op.count;
  if (op.kind == OpKind::write_value) return load(flag_words[op.object]) >= ordinal * op.sets.amount;
  const LaneProgress& seen = progress[op.lane];
  return (op.kernels == 0 || reached(load(seen.finished), load(submission.kernels_before) +
                                                              (op.kernels * load(submission.count)))) &&
         (op.callbacks == 0 ||
          reached(load(seen.callbacks_finished), load(submission.callbacks_before) + op.callbacks));
}

void Journal::release() const {
  store(control->released, 1);
  tickets->take();  // Ends every Streak.
  // A wait_value knows nothing of `released`. This passes every comparison that a plan can make.
  for (auto& word : flag_words) store(word, std::numeric_limits<std::int32_t>::max());
}

void Journal::fail(Index op, std::string_view error_name, std::string_view message) const {
  if (std::atomic_ref(run->failure_claimed).exchange(1) != 0) return;
  run->failed_op = op;
  copy_text(run->error_name, error_name);
  copy_text(run->error_message, message);
  store(run->ended, stamp_now());
  store(run->phase, Phase::failed);
}

}  // namespace streamjam
