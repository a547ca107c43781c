#include "host/explore/nesting.hpp"

namespace streamjam::explore {

Nesting::Nesting(const Plan& plan)
    : step(plan.ops.size(), no_index), place(plan.ops.size(), no_index), loop(plan.ops.size(), no_index) {
  for (const Plan::Thread& thread : plan.threads) {
    for (const Index id : plan.routines[thread.routine])
      plan.for_op_and_inner(plan.ops[id], [&](const Op& inner) { step[inner.id] = id; });
  }
  for (const Plan::Routine& routine : plan.routines) {
    std::vector<Index> around;
    for (Index at = routine.size(); at-- > 0;) {
      while (!around.empty() && plan.ops[around.back()].object > at) around.pop_back();
      const Index id = routine[at];
      place[id] = at;
      if (!around.empty()) loop[id] = around.back();
      if (plan.ops[id].kind == OpKind::loop) around.push_back(id);
    }
  }
}

}  // namespace streamjam::explore
