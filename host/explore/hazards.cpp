#include "host/explore/hazards.hpp"

#include <algorithm>

namespace streamjam::explore {

bool may_wait(const Op& op) {
  return op.waits != no_index || waits_on_host(op.kind);
}

bool work_waits(const Plan& plan, const Op& op) {
  bool waits = false;
  if (queues_work(op.kind)) plan.for_op_and_inner(op, [&](const Op& inner) { waits |= may_wait(inner); });
  return waits;
}

bool order_can_show(const Plan& plan) {
  return std::ranges::any_of(plan.ops, [&](const Op& op) {
    return observes_other_threads(op.kind) || (row_of(op.kind).can_break_calls && plan.threads.size() > 1);
  });
}

bool cannot_go_wrong(const Plan& plan) {
  return std::ranges::none_of(plan.ops, [](const Op& op) {
    return may_wait(op) || op.checks_lifetime || row_of(op.kind).can_break_calls ||
           std::ranges::any_of(op.kernel.accesses,
                               [](const Access& access) { return access.check != Access::Check::none; });
  });
}

}  // namespace streamjam::explore
