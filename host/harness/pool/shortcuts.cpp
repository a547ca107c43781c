#include "host/harness/pool/shortcuts.hpp"

#include "common/plan/empty_kernels.hpp"

namespace streamjam {
namespace {

/// Whether nothing has to be looked up or noted at any launch of the op.
bool is_one_simple_launch(const Op& op) {
  return op.is_plain_launch && op.times == 1 && !op.checks_lifetime && op.kernel.accesses.empty() &&
         op.kernel.set_ups.empty() && op.kernel.cold == no_index;
}

bool are_alike(const Op& op, const Op& next) {
  return is_one_simple_launch(op) && is_one_simple_launch(next) && next.id == op.id + 1 &&
         next.lane == op.lane && next.total == op.total && next.passes_stream_zero == op.passes_stream_zero &&
         (!is_empty_kernel(op) || next.work.shape == op.work.shape);
}

}  // namespace

std::vector<Shortcut> shortcuts_in(const Plan& plan, Index routine) {
  const Plan::Routine& steps = plan.routines[routine];
  std::vector<Shortcut> shortcuts(steps.size());
  for (Index after = steps.size(); after-- > 1;) {
    const Index place = after - 1;
    const Op& op = plan.ops[steps[place]];
    const Op& next = plan.ops[steps[after]];
    if (are_alike(op, next)) shortcuts[place].alike_steps += shortcuts[after].alike_steps;
    shortcuts[place].is_whole_loop = op.is_plain_launch && next.kind == OpKind::loop && next.object == place;
  }
  return shortcuts;
}

}  // namespace streamjam
