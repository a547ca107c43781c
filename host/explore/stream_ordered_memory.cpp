#include "host/explore/stream_ordered_memory.hpp"

#include <algorithm>
#include <map>

#include "common/text/format.hpp"

namespace streamjam::explore {
namespace {

/// Returns which of the op's accesses is to the buffer, or no_index.
Index access_to(Index buffer, const Op& op) {
  const auto found = std::ranges::find(op.kernel.accesses, buffer, &Access::buffer);
  return found == op.kernel.accesses.end() ? no_index
                                           : static_cast<Index>(found - op.kernel.accesses.begin());
}

}  // namespace

void StreamOrderedMemory::note_call(const Op& op, const Plan& plan, const model::Gpu& gpu) {
  for (const Change& allocation : allocations_) {
    const Index access = access_to(allocation.op->object, op);
    if (access != no_index && allocation.op->stream != op.stream && !gpu.has_reached(allocation.after))
      uses_.push_back({gpu.end_of(op.stream), access, allocation});
  }
  if (op.call != Call::stream_ordered_memory) return;
  std::erase_if(allocations_, [&](const Change& allocation) { return allocation.op->object == op.object; });
  if (op.kind == OpKind::free) {
    note_free(op, plan, gpu);
  } else {
    allocations_.push_back({&op, {gpu.end_of(op.stream)}});
  }
}

void StreamOrderedMemory::note_free(const Op& op, const Plan& plan, const model::Gpu& gpu) {
  Change change{&op, gpu.all_work()};
  std::erase_if(change.after, [&](model::Mark mark) {
    return mark.stream != op.stream &&
           !Rules::legacy_orders(plan.streams[op.stream].traits.kind, plan.streams[mark.stream].traits.kind);
  });
  // A kernel that was launched before an earlier free of this name uses the earlier memory.
  std::map<Index, std::uint64_t> freed_up_to;
  for (const Use& use : uses_) {
    if (use.change.op->kind == OpKind::free && use.change.op->object == op.object)
      freed_up_to[use.kernel.stream] = use.kernel.submissions;
  }
  gpu.for_each_pending([&](const Request& work, model::Mark mark) {
    const Index access = access_to(op.object, *work.op);
    if (access != no_index && mark.submissions > freed_up_to[mark.stream])
      uses_.push_back({mark, access, change});
  });
}

std::optional<std::string> StreamOrderedMemory::note_end(const Op& kernel, const Plan& plan,
                                                         const model::Gpu& gpu) {
  std::optional<std::string> problem;
  std::erase_if(uses_, [&](const Use& use) {
    if (use.kernel != gpu.front_of(kernel.stream)) return false;
    const Op& change = *use.change.op;
    const bool is_free = change.kind == OpKind::free;
    if (gpu.has_reached(use.change.after) == is_free) {
      problem = text("kernel {} uses buffer {} in stream {} {} stream {} has {} it (line {})", kernel.name,
                     plan.buffers[change.object].name, plan.streams[kernel.stream].name,
                     is_free ? "after" : "before", plan.streams[change.stream].name,
                     is_free ? "freed" : "allocated", change.position.line);
    }
    return true;
  });
  return problem;
}

void StreamOrderedMemory::add_buffer(Digest& digest, Index buffer, const model::Gpu& gpu,
                                     const model::Naming& naming) const {
  for (const Change& allocation : allocations_) {
    if (allocation.op->object == buffer && !gpu.has_reached(allocation.after))
      gpu.add_marks(digest, allocation.after, naming);
  }
}

void StreamOrderedMemory::add_uses(Digest& digest, const model::Gpu& gpu, const model::Naming& naming) const {
  Digest all;
  for (const auto& [kernel, access, change] : uses_) {
    Digest one;
    one.add(change.op->kind, access);
    gpu.add_marks(one, {kernel}, naming);
    gpu.add_marks(one, change.after, naming);
    all.include(one);
  }
  digest.add(all);
}

}  // namespace streamjam::explore
