#include "host/explore/precedence.hpp"

#include <boost/functional/hash.hpp>

#include <algorithm>
#include <deque>
#include <unordered_map>
#include <utility>

#include "common/base/limits.hpp"

namespace streamjam::explore {
namespace {

/// The lag below which one op is at most `slack` executions behind another, counted in executions of the
/// more frequent. There is none unless one's total is a multiple of the other's.
std::optional<double> limit_for(std::uint64_t one_total, std::uint64_t other_total, std::uint64_t slack) {
  const auto [fewer, more] = std::minmax(one_total, other_total);
  if (more % fewer != 0) return std::nullopt;
  // Executions are whole, so any lag of less than one more would do. A half leaves room for rounding.
  return (static_cast<double>(slack) + 0.5) / static_cast<double>(more);
}

}  // namespace

/// Looks for a path from one moment to another whose lags add up to less than a limit.
///
/// A sync, or the start of work, waits for work that was queued before its call began. So the path goes on
/// from that call, and remembers the op as its *waiter*. When it comes to a call that had returned by then,
/// and whose work the waiter waits for, it may continue from the end of that work.
class Precedence::PathSearch {
 public:
  /// A moment, and the waiter or no_index.
  using Node = std::pair<Index, Index>;

  PathSearch(Precedence& owner, const PrecedenceGraph& graph, double limit)
      : owner_(owner), plan_(owner.plan_), graph_(graph), limit_(limit) {}

  bool finds_plain_path(Node from, double lag, Index to) {
    reach(from, lag);
    for (; !open_.empty() && owner_.effort_left_ > 0; open_.pop_front()) {
      if (open_.front().first == to) return true;
      expand(open_.front());
    }
    return false;
  }

  /// Where a path comes to a wait that one of several raises has ended, it has to go on from each of them.
  bool finds_path(Index from, Index to) {
    if (finds_plain_path({from, no_index}, 0, to)) return true;
    return std::ranges::any_of(forks_, [&](Node fork) {
      return std::ranges::all_of(graph_.one_of.at(fork.first), [&](Index raise) {
        return PathSearch(owner_, graph_, limit_).finds_plain_path({raise, fork.second}, lags_.at(fork), to);
      });
    });
  }

  /// Returns, by op, whether a path leads to its return.
  std::vector<bool> returns_reached(Index from) {
    finds_plain_path({from, no_index}, 0, no_index);
    std::vector<bool> is_reached(plan_.ops.size());
    for (const auto& [node, lag] : lags_) {
      const Index op = node.first / PrecedenceGraph::phases;
      if (node.first == PrecedenceGraph::moment(op, returns)) is_reached[op] = true;
    }
    return is_reached;
  }

 private:
  using enum PrecedenceGraph::Phase;

  void reach(Node node, double lag) {
    owner_.effort_left_ -= owner_.effort_left_ > 0 ? 1 : 0;
    if (lag >= limit_) return;
    const auto [entry, is_new] = lags_.emplace(node, lag);
    if (!is_new && entry->second <= lag) return;
    entry->second = lag;
    if (is_new && graph_.one_of.contains(node.first)) forks_.push_back(node);
    open_.push_back(node);
  }

  void expand(Node node) {
    const auto [moment, waiter] = node;
    const double lag = lags_.at(node);
    const Op& op = plan_.ops[moment / PrecedenceGraph::phases];
    const auto phase = static_cast<Phase>(moment % PrecedenceGraph::phases);
    if (waiter != no_index && phase == returns && waits_for(plan_.ops[waiter], op)) {
      reach({PrecedenceGraph::moment(op.id, ends), no_index}, lag);
      // That work waits in turn for all else that the waiter's stream does.
      if (queues_work(op.kind) && op.stream == plan_.ops[waiter].stream &&
          !waits_for_event(plan_.ops[waiter]))
        return;
    }
    const bool stays_in_thread = waiter != no_index && waits_only_for_own_work(plan_.ops[waiter]);
    for (const auto& arc : graph_.arcs[moment]) {
      if (arc.is_program_order || !stays_in_thread) reach({arc.to, waiter}, lag + arc.lag);
    }
    if (waiter == no_index && phase == (waits_in_call(op) ? returns : starts) && calls_cuda(op.kind))
      reach({PrecedenceGraph::moment(op.id, begins), op.id}, lag);
  }

  [[nodiscard]] bool waits_for_device(const Op& op) const {
    return op.kind == OpKind::sync_device || (calls_cuda(op.kind) && !queues_work(op.kind) &&
                                              plan_.rules.of(op.call).device_wait == DeviceWait::call);
  }

  [[nodiscard]] bool waits_in_call(const Op& op) const {
    return op.kind == OpKind::sync_stream || op.kind == OpKind::sync_event || waits_for_device(op);
  }

  static bool waits_for_event(const Op& op) {
    return op.kind == OpKind::sync_event || op.kind == OpKind::wait_event;
  }

  [[nodiscard]] StreamKind kind_of(const Op& op) const { return plan_.streams[op.stream].traits.kind; }

  [[nodiscard]] bool waits_for(const Op& waiter, const Op& earlier) const {
    const bool allocates = earlier.kind == OpKind::alloc && earlier.call == Call::stream_ordered_memory;
    if (!queues_work(earlier.kind) && !allocates) return false;
    if (waits_for_device(waiter)) return true;
    // The wait is for the latest record. That covers the earlier ones only if they are in the same stream.
    if (waits_for_event(waiter) && earlier.kind == OpKind::record && earlier.object == waiter.object &&
        !owner_.recording_streams_[waiter.object].are_several())
      return true;
    if (waiter.stream == no_index) return false;
    return waiter.stream == earlier.stream ||
           (waiter.kind == OpKind::sync_stream ? Rules::sync_covers(kind_of(waiter), kind_of(earlier))
                                               : Rules::legacy_orders(kind_of(waiter), kind_of(earlier)));
  }

  /// If so, there is no point in following the path into other threads.
  [[nodiscard]] bool waits_only_for_own_work(const Op& waiter) const {
    const auto is_shared = [&](const Users& users) { return users.include_other_than(waiter.thread); };
    if (waits_for_device(waiter) || waiter.stream == Plan::legacy_stream) return false;
    if (waits_for_event(waiter) && is_shared(owner_.recording_threads_[waiter.object])) return false;
    return waiter.stream == no_index || (!is_shared(owner_.in_stream_[waiter.stream]) &&
                                         (kind_of(waiter) == StreamKind::non_blocking ||
                                          !is_shared(owner_.in_stream_[Plan::legacy_stream])));
  }

  Precedence& owner_;
  const Plan& plan_;
  const PrecedenceGraph& graph_;
  double limit_;
  std::unordered_map<Node, double, boost::hash<Node>> lags_;
  std::deque<Node> open_;
  std::vector<Node> forks_;
};

Precedence::Precedence(const Plan& plan, bool is_on)
    : plan_(plan),
      effort_left_(is_on ? 4'000'000 : 0),
      in_stream_(plan.streams.size()),
      recording_threads_(plan.events.size()),
      recording_streams_(plan.events.size()) {
  for (const Op& op : plan.ops) {
    if (op.stream != no_index) in_stream_[op.stream].add(op.thread);
    if (op.kind != OpKind::record) continue;
    recording_threads_[op.object].add(op.thread);
    recording_streams_[op.object].add(op.stream);
  }
}

bool Precedence::is_after(Moment later, Moment earlier, std::uint64_t slack) {
  const auto limit = limit_for(later.op.total, earlier.op.total, slack);
  if (effort_left_ == 0 || !limit) return false;
  return PathSearch(*this, graph(), *limit)
      .finds_path(PrecedenceGraph::moment(later.op.id, later.phase),
                  PrecedenceGraph::moment(earlier.op.id, earlier.phase));
}

bool Precedence::is_over_before(const Op& step, const Op& later) {
  if (later.total > 1 || effort_left_ == 0) return false;
  auto [entry, is_new] = over_before_.try_emplace(later.id);
  if (is_new) {
    const double less_than_any_execution = 0.5 / static_cast<double>(limits::executions);
    entry->second = PathSearch(*this, graph(), less_than_any_execution)
                        .returns_reached(PrecedenceGraph::moment(later.id, Phase::begins));
  }
  return entry->second[step.id];
}

const PrecedenceGraph& Precedence::graph() {
  if (graph_) return *graph_;
  PrecedenceGraph& graph = graph_.emplace(plan_);
  // The joins have an effort of their own, so that they cost no other proof its chance.
  const auto for_questions = std::exchange(effort_left_, effort_left_ / 4);
  while (add_joins(graph)) {
  }
  effort_left_ = for_questions;
  return graph;
}

bool Precedence::add_joins(PrecedenceGraph& graph) {
  const auto op_at = [&](Index moment) -> const Op& { return plan_.ops[moment / PrecedenceGraph::phases]; };
  const auto joins = std::erase_if(graph.one_of, [&](const auto& entry) {
    const Index wait = entry.first;
    const auto keeps_step = [&](Index raise) {
      const auto total = op_at(raise).total;
      const auto waits = op_at(wait).total;
      const auto limit = limit_for(total, waits, std::max<std::uint64_t>(total / waits, 1));
      return limit && PathSearch(*this, graph, *limit).finds_plain_path({raise, no_index}, 0, wait);
    };
    if (!std::ranges::all_of(entry.second, keeps_step)) return false;
    for (const Index raise : entry.second) graph.arcs[wait].push_back({raise});
    return true;
  });
  return joins > 0;
}

}  // namespace streamjam::explore
