#include "host/explore/rolling_up.hpp"

#include <algorithm>
#include <map>

#include "host/explore/nesting.hpp"
#include "host/explore/shapes.hpp"

namespace streamjam::explore {
namespace {

/// `rounds` equal stretches of `length` steps.
struct Repetition {
  Index length = 1;
  Index rounds = 1;
};

/// Numbers a thread's steps so that two get the same number only if either could stand in for the other. A
/// step is like no other if it is in a loop already, counts its own executions, or may own a capture stream.
std::vector<Index> numbered_by_likeness(const Plan& plan, const Plan::Routine& routine, const Shapes& shapes,
                                        const Nesting& nesting) {
  std::map<std::pair<Digest, std::vector<Index>>, Index> first_alike;
  std::vector<Index> numbers;
  for (const Index id : routine) {
    const Shapes::Piece& piece = shapes.ops[id];
    const OpKind kind = plan.ops[id].kind;
    const bool is_unique =
        piece.counts || nesting.loop[id] != no_index || kind == OpKind::loop || kind == OpKind::begin_capture;
    numbers.push_back(is_unique ? id
                                : first_alike.try_emplace({piece.shape, piece.objects}, id).first->second);
  }
  return numbers;
}

/// Returns the repetition from `first` that covers the most steps, or a single step if none is long enough.
Repetition repetition_at(const std::vector<Index>& steps, Index first, std::uint64_t longest_kept) {
  constexpr Index longest_round = 512;
  Repetition best;
  for (Index length = 1; length <= longest_round && first + (length * longest_kept) < steps.size();
       ++length) {
    Index end = first + length;
    while (end < steps.size() && steps[end] == steps[end - length]) ++end;
    const Index rounds = (end - first) / length;
    if (rounds > longest_kept && rounds * length > best.rounds * best.length) best = {length, rounds};
  }
  return best;
}

/// Builds the new plan by copying the steps that stay.
class Roller {
 public:
  explicit Roller(const Plan& plan) : plan_(plan), rolled_(plan) {
    rolled_.ops.clear();
    for (Plan::Routine& routine : rolled_.routines) routine.clear();
  }

  std::optional<Plan> roll(std::uint64_t longest_kept) && {
    const Shapes shapes(plan_);
    const Nesting nesting(plan_);
    for (const Plan::Thread& thread : plan_.threads) {
      const Plan::Routine& steps = plan_.routines[thread.routine];
      const auto numbers = numbered_by_likeness(plan_, steps, shapes, nesting);
      for (Index place = 0; place < steps.size();) {
        const Repetition repetition = repetition_at(numbers, place, longest_kept);
        add_steps(thread.routine, place, repetition);
        place += repetition.length * repetition.rounds;
      }
    }
    return has_new_loop_ ? std::optional(std::move(rolled_)) : std::nullopt;
  }

 private:
  void add_steps(Index routine, Index first, Repetition repetition) {
    const Index start = rolled_.routines[routine].size();
    for (Index place = first; place < first + repetition.length; ++place) {
      const Op& op = plan_.ops[plan_.routines[routine][place]];
      const Index id = copy_of(op, repetition.rounds);
      if (op.kind == OpKind::loop) rolled_.ops[id].object -= first - start;
      rolled_.routines[routine].push_back(id);
    }
    if (repetition.rounds == 1) return;
    has_new_loop_ = true;
    const Index thread = rolled_.ops.back().thread;
    rolled_.routines[routine].push_back(rolled_.ops.size());
    rolled_.ops.push_back({.kind = OpKind::loop,
                           .id = rolled_.ops.size(),
                           .thread = thread,
                           .actor = thread,
                           .object = start,
                           .times = repetition.rounds,
                           .total = repetition.rounds,
                           .rounds = repetition.rounds});
  }

  /// Copies the op and all that it holds, for a loop of this many rounds. Returns the copy's id.
  Index copy_of(const Op& op, Index rounds) {
    const Index id = rolled_.ops.size();
    Op& copy = rolled_.ops.emplace_back(op);
    copy.id = id;
    copy.total *= rounds;
    if (rounds > 1) copy.rounds = rounds;
    if (op.kind == OpKind::callback) {
      for (const Index step : plan_.routines[op.object])
        rolled_.routines[op.object].push_back(copy_of(plan_.ops[step], rounds));
    } else if (op.kind == OpKind::graph_launch) {
      Plan::Graph& graph = rolled_.graphs[op.object];
      graph.launch_op = id;
      std::map<Index, Index> copies;
      for (Plan::GraphNode& node : graph.nodes) {
        if (node.occurrence == 1) copies[node.op] = copy_of(plan_.ops[node.op], rounds);
        node.op = copies.at(node.op);
      }
    }
    return id;
  }

  const Plan& plan_;
  Plan rolled_;
  bool has_new_loop_ = false;
};

}  // namespace

std::optional<Plan> rolled_up(const Plan& plan, std::uint64_t longest_kept) {
  return Roller(plan).roll(longest_kept);
}

}  // namespace streamjam::explore
