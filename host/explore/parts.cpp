#include "host/explore/parts.hpp"

#include <boost/pending/disjoint_sets.hpp>

namespace streamjam::explore {

std::vector<Index> parts_of_threads(const Plan& plan, const std::vector<bool>& may_last) {
  // The sets hold the threads, then the flags, and then the mutexes.
  const Index first_flag = plan.threads.size();
  const Index first_mutex = first_flag + plan.flags.size();
  boost::disjoint_sets_with_storage<> sets(first_mutex + plan.mutexes.size());
  for (const Op& op : plan.ops) {
    for (const Index flag : {op.waits, op.sets.flag, op.kernel.announces}) {
      if (flag != no_index) sets.union_set(op.thread, first_flag + flag);
    }
    if (op.kind == OpKind::lock && may_last[op.id]) sets.union_set(op.thread, first_mutex + op.object);
  }
  for (const Plan::Barrier& barrier : plan.barriers) {
    for (const Index party : barrier.parties)
      sets.union_set(first_flag + barrier.parties.front(), first_flag + party);
  }
  std::vector<Index> parts(plan.threads.size());
  for (Index thread = 0; thread < parts.size(); ++thread) parts[thread] = sets.find_set(thread);
  return parts;
}

}  // namespace streamjam::explore
