#include "device/model/kernel_effects.hpp"

#include <span>

namespace streamjam::model {

KernelEffects::KernelEffects(const Journal& journal)
    : journal_(journal),
      finished_in_lane_(journal.lanes.size()),
      buffer_versions_(journal.plan().buffers.size()) {}

void KernelEffects::started(const Task& task) {
  const Op& op = *task.op;
  if (op.kind != OpKind::launch) return;
  store(std::span(journal_.figures->kernels_at_once)[++running_], 1);
  const auto finished = finished_in_lane_[op.lane];
  if (finished != task.kernels_before) {
    report({FaultKind::out_of_order, static_cast<std::uint32_t>(op.id), 0, task.kernels_before, finished});
  }
  if (op.kernel.reports_start) store(journal_.progress[op.lane].started, finished + 1);
  if (journal_.run->is_gated) store(journal_.gates[op.lane].started, finished + 1);
}

void KernelEffects::blocks_placed(const Task& task, const SmPool::Placement& sms, bool all_placed) {
  const Op& op = *task.op;
  for (const auto sm : sms) {
    store(std::span(journal_.figures->sms)[sm], 1);
    if (!journal_.lane_spans.empty()) store(std::span(journal_.lane_spans[op.lane].sms)[sm], 1);
  }
  if (!all_placed) ++std::atomic_ref(journal_.progress[op.lane].wave);
  if (!all_placed || !op.kernel.reports_start) return;
  raise(op.kernel.announces, 1);
  store(journal_.progress[op.lane].resident, finished_in_lane_[op.lane] + 1);
}

void KernelEffects::reads_buffers(const Task& task) {
  for (const Access& access : task.op->kernel.accesses) {
    const auto expected = static_cast<std::uint32_t>(task.ordinal - access.lag);
    const auto seen = buffer_versions_[access.buffer];
    if (access.accepts(task.ordinal, seen)) continue;
    report({FaultKind::wrong_version, static_cast<std::uint32_t>(task.op->id),
            static_cast<std::uint32_t>(access.buffer), expected, seen});
  }
}

void KernelEffects::finished(const Task& task) {
  const Op& op = *task.op;
  if (op.kind == OpKind::write_value) {
    store(journal_.flag_words[op.object], static_cast<std::uint32_t>(task.ordinal * op.sets.amount));
  }
  if (op.kind != OpKind::launch) return;
  --running_;
  for (const Access& access : op.kernel.accesses) buffer_versions_[access.buffer] += access.writes ? 1 : 0;
  raise(op.sets.flag, op.sets.amount);
  ++finished_in_lane_[op.lane];
  if (task.reports_finish) store(journal_.progress[op.lane].finished, finished_in_lane_[op.lane]);
  if (journal_.run->is_gated) store(journal_.gates[op.lane].ended, finished_in_lane_[op.lane]);
}

void KernelEffects::raise(Index flag, std::uint64_t amount) const {
  if (flag == no_index) return;
  std::atomic_ref(journal_.flag_words[journal_.plan().flags[flag].kernel_word()]) +=
      static_cast<std::uint32_t>(amount);
}

void KernelEffects::report(const Fault& fault) const {
  Fault& first = *journal_.fault;
  if (load(first.kind) != FaultKind::none) return;
  first.op = fault.op;
  first.buffer = fault.buffer;
  first.expected = fault.expected;
  first.seen = fault.seen;
  store(first.kind, fault.kind);
}

}  // namespace streamjam::model
