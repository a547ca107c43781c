#include "host/explore/hazards.hpp"

#include <algorithm>
#include <set>

#include "device/model/open_capture.hpp"

namespace streamjam::explore {

bool may_wait(const Op& op) {
  return op.waits != no_index || waits_on_host(op.kind);
}

bool work_waits(const Plan& plan, const Op& op) {
  bool waits = false;
  if (queues_work(op.kind)) plan.for_op_and_inner(op, [&](const Op& inner) { waits |= may_wait(inner); });
  return waits;
}

const Op* step_that_shows_order(const Plan& plan) {
  std::set<model::OpenCapture> seen;
  const auto breaks_other_threads_calls = [&](const Op& op) {
    if (!row_of(op.kind).can_break_calls || plan.threads.size() == 1) return false;
    if (op.kind != OpKind::begin_capture) return true;
    const auto capture = model::OpenCapture::begun_by(plan, op);
    // Only a global capture cares which call a step turns out to be, and a first use can change that.
    if (capture.mode == Capture::global) return true;
    return seen.insert(capture).second && std::ranges::any_of(plan.ops, [&](const Op& other) {
             return other.thread != op.thread && calls_cuda(other.kind) &&
                    capture.error_for(plan, other, other.call);
           });
  };
  const auto found = std::ranges::find_if(plan.ops, [&](const Op& op) {
    return observes_other_threads(op.kind) || breaks_other_threads_calls(op);
  });
  return found != plan.ops.end() ? &*found : nullptr;
}

bool cannot_go_wrong(const Plan& plan) {
  return std::ranges::none_of(plan.ops, [](const Op& op) {
    return may_wait(op) || op.checks_lifetime || row_of(op.kind).can_break_calls ||
           std::ranges::any_of(op.kernel.accesses,
                               [](const Access& access) { return access.check != Access::Check::none; });
  });
}

}  // namespace streamjam::explore
