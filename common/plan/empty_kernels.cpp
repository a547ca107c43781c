#include "common/plan/empty_kernels.hpp"

#include <algorithm>

#include "common/base/limits.hpp"

namespace streamjam {
namespace {

bool is_kernel_with_work(const Op& op) {
  return op.kind == OpKind::launch &&
         (!op.is_plain_launch || op.time > Duration::zero() || !op.kernel.accesses.empty() ||
          !op.kernel.set_ups.empty() || op.kernel.cold != no_index);
}

/// A generous bound on the time of all the plan's kernels. Nothing shows progress while they drain.
Duration time_to_drain(const Plan& plan) {
  constexpr double seconds_for_a_kernel = 2e-6;
  constexpr double seconds_for_a_block = 1e-8;
  double seconds = 0;
  for (const Op& op : plan.ops) {
    if (op.kind == OpKind::launch)
      seconds +=
          static_cast<double>(op.total) * (seconds_for_a_kernel + (seconds_for_a_block * op.work.shape.grid));
  }
  return std::chrono::duration_cast<Duration>(
      std::chrono::duration<double>(std::min(seconds, seconds_of(limits::time))));
}

}  // namespace

void make_idle_kernels_empty(Plan& plan) {
  if (std::ranges::any_of(plan.ops, is_kernel_with_work)) return;
  plan.longest_step += time_to_drain(plan);
  for (Op& op : plan.ops) {
    op.kernels = 0;
    op.kernel.reports_start = false;
  }
  for (Plan::Lane& lane : plan.lanes) lane.kernels = 0;
  for (Plan::Graph& graph : plan.graphs) {
    for (Plan::GraphNode& node : graph.nodes) {
      node.kernels_before = 0;
      node.reports_finish = plan.ops[node.op].kind != OpKind::launch;
    }
  }
}

}  // namespace streamjam
