#include "host/explore/precedence_graph.hpp"

#include <algorithm>

#include "host/explore/nesting.hpp"

namespace streamjam::explore {
namespace {

class ArcWriter {
 public:
  ArcWriter(const Plan& plan, PrecedenceGraph& graph) : plan_(plan), nesting_(plan), graph_(graph) {}

  void add_all() {
    for (const Plan::Routine& routine : plan_.routines) add_program_order(routine);
    for (const Op& op : plan_.ops) add_work(op);
    std::vector<std::vector<Raiser>> raisers(plan_.flags.size());
    for (const Op& op : plan_.ops) {
      if (op.kernel.announces != no_index) raisers[op.kernel.announces].push_back({&op, starts, 1});
      if (op.sets.flag != no_index)
        raisers[op.sets.flag].push_back({&op, queues_work(op.kind) ? ends : begins, op.sets.amount});
    }
    for (const Op& op : plan_.ops) {
      if (op.waits != no_index) add_flag_wait(op, raisers[op.waits]);
    }
    for (const Plan::Barrier& barrier : plan_.barriers) add_barrier(barrier, raisers);
  }

 private:
  using Phase = PrecedenceGraph::Phase;
  using enum PrecedenceGraph::Phase;

  struct Raiser {
    const Op* op;
    Phase phase;
    std::uint64_t amount;

    [[nodiscard]] double in_all() const { return static_cast<double>(amount * op->total); }
  };

  static double one_execution_of(const Op& op) { return 1 / static_cast<double>(op.total); }

  void add(Index later, Phase of_later, Index earlier, Phase of_earlier, double lag = 0) {
    const auto is_of_step = [](Phase phase) { return phase == begins || phase == returns; };
    graph_.arcs[PrecedenceGraph::moment(later, of_later)].push_back(
        {PrecedenceGraph::moment(earlier, of_earlier), lag,
         is_of_step(of_later) && is_of_step(of_earlier) &&
             plan_.ops[later].actor == plan_.ops[earlier].actor});
  }

  void add_program_order(const Plan::Routine& routine) {
    for (Index place = 0; place < routine.size(); ++place) {
      const Op& op = plan_.ops[routine[place]];
      add(op.id, returns, op.id, begins);
      if (place > 0) add(op.id, begins, routine[place - 1], returns);
      const Index first = op.kind == OpKind::loop ? routine[op.object] : op.id;
      if (op.times > 1) add(first, begins, op.id, returns, one_execution_of(op));
    }
  }

  void add_work(const Op& op) {
    if (op.kind == OpKind::free && op.call == Call::stream_ordered_memory) add(op.id, starts, op.id, begins);
    if (!queues_work(op.kind)) return;
    add(op.id, ends, op.id, starts);
    if (nesting_.step[op.id] == op.id) add(op.id, starts, op.id, begins);
    if (op.kind == OpKind::copy && plan_.rules.call_waits_for(op.work.transfer) &&
        !plan_.rules.only_syncs_first(op.work.transfer, plan_.streams[op.stream].traits.kind))
      add(op.id, returns, op.id, ends);
    if (op.kind == OpKind::callback && !plan_.routines[op.object].empty()) {
      add(plan_.routines[op.object].front(), begins, op.id, starts);
      add(op.id, ends, plan_.routines[op.object].back(), returns);
    }
    if (op.kind != OpKind::graph_launch) return;
    for (const Plan::GraphNode& node : plan_.graphs[op.object].nodes) {
      if (node.occurrence > 1) continue;
      add(node.op, starts, op.id, starts);
      add(op.id, ends, node.op, ends);
    }
  }

  /// A wait that has ended shows that a raiser has supplied whatever all the others together never could.
  void add_flag_wait(const Op& waiter, const std::vector<Raiser>& raisers) {
    constexpr Index most_raisers = 1024;
    if (raisers.size() > most_raisers) return;
    double supply = 0;
    for (const Raiser& raiser : raisers) supply += raiser.in_all();
    const Phase passes = queues_work(waiter.kind) ? ends : returns;
    for (const Raiser& raiser : raisers) {
      if (raisers.size() > 1 && supply <= static_cast<double>(waiter.total * waiter.count)) {
        graph_.one_of[PrecedenceGraph::moment(waiter.id, passes)].push_back(
            PrecedenceGraph::moment(raiser.op->id, raiser.phase));
      }
      // The lag is linear in the waiter's progress, so it is greatest at the first wait or at the last.
      const auto lag_at = [&](std::uint64_t wait) {
        const double supplied = static_cast<double>(wait * waiter.count) - (supply - raiser.in_all());
        return (static_cast<double>(wait) / static_cast<double>(waiter.total)) - (supplied / raiser.in_all());
      };
      const double lag = std::max({0.0, lag_at(1), lag_at(waiter.total)});
      if (lag < 1) add(waiter.id, passes, raiser.op->id, raiser.phase, lag);
    }
  }

  /// The k-th barrier steps of all parties meet each other, if each party runs its own in turn and as often.
  void add_barrier(const Plan::Barrier& barrier, const std::vector<std::vector<Raiser>>& raisers) {
    const auto& first = raisers[barrier.parties.front()];
    for (const Index party : barrier.parties) {
      const auto& own = raisers[party];
      const auto is_in_turn = [&](const Raiser& step) {
        return step.op->total == first.front().op->total &&
               nesting_.loop[step.op->id] == nesting_.loop[own.front().op->id] &&
               (own.size() == 1 || nesting_.step[step.op->id] == step.op->id);
      };
      if (own.size() != first.size() || !std::ranges::all_of(own, is_in_turn)) return;
    }
    for (const Index party : barrier.parties) {
      for (Index turn = 0; turn < first.size(); ++turn) {
        add(raisers[party][turn].op->id, returns, first[turn].op->id, all_arrive);
        add(first[turn].op->id, all_arrive, raisers[party][turn].op->id, begins);
      }
    }
  }

  const Plan& plan_;
  Nesting nesting_;
  PrecedenceGraph& graph_;
};

}  // namespace

PrecedenceGraph::PrecedenceGraph(const Plan& plan) : arcs(plan.ops.size() * phases) {
  ArcWriter(plan, *this).add_all();
}

}  // namespace streamjam::explore
