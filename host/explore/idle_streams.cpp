#include "host/explore/idle_streams.hpp"

#include <algorithm>

namespace streamjam::explore {

IdleStreams::IdleStreams(const Plan& plan, bool is_on)
    : nesting_(plan), precedence_(plan, is_on), work_(plan.streams.size()) {
  for (const Plan::Thread& thread : plan.threads) {
    for (const Index id : plan.routines[thread.routine]) {
      const Op& op = plan.ops[id];
      if (queues_work(op.kind) && op.kind != OpKind::record) work_[op.stream].push_back(&op);
    }
  }
}

bool IdleStreams::is_idle_at(const Op& step) {
  using Phase = Precedence::Phase;
  // Each step is compared with every other.
  constexpr Index most_steps = 16;
  const auto& steps = work_[step.stream];
  return steps.size() <= most_steps && std::ranges::all_of(steps, [&](const Op* other) {
           if (other->thread != step.thread || other->times != 1 ||
               nesting_.loop[other->id] != nesting_.loop[step.id])
             return false;
           // Of the step itself and of later ones, only the earlier rounds have been queued.
           const bool is_earlier = nesting_.place[other->id] < nesting_.place[step.id];
           return precedence_.is_after({step, Phase::begins}, {*other, Phase::ends}, is_earlier ? 0 : 1);
         });
}

}  // namespace streamjam::explore
