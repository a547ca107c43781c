#include "host/analysis/diagnose/wait_graph.hpp"

#include <boost/graph/adjacency_list.hpp>
#include <boost/graph/breadth_first_search.hpp>
#include <boost/graph/strong_components.hpp>

#include <algorithm>
#include <map>
#include <numeric>

namespace streamjam {
namespace {

/// The points, then the supplies. An edge from a point to a supply carries its need.
using Graph =
    boost::adjacency_list<boost::vecS, boost::vecS, boost::directedS, boost::no_property, const Need*>;
using GraphEdge = Graph::edge_descriptor;

struct Components {
  /// By vertex.
  std::vector<Index> of;
  /// By component: it waits for another, and so is only stuck behind that one.
  std::vector<bool> is_victim;
};

Components components_of(const Graph& graph) {
  Components components{std::vector<Index>(num_vertices(graph))};
  components.is_victim.resize(boost::strong_components(graph, components.of.data()));
  for (const GraphEdge edge : boost::make_iterator_range(edges(graph))) {
    const Index from = components.of[source(edge, graph)];
    if (from != components.of[target(edge, graph)]) components.is_victim[from] = true;
  }
  return components;
}

/// The shortest cycle that goes through one of `needs`, which all lie in one strong component.
std::vector<Knot::Link> shortest_cycle(const Graph& graph, Index points,
                                       const std::vector<const Need*>& needs) {
  // Each distinct supply costs a search, and the first few give a good cycle.
  constexpr std::size_t most_searches = 32;
  std::map<Index, std::vector<const Need*>> by_supply;
  for (const Need* need : needs) by_supply[need->supply].push_back(need);

  std::vector<Knot::Link> best;
  Index best_length = no_index;
  std::size_t searches = 0;
  // The newest work comes last, and is nearest to what the others wait for.
  for (auto entry = by_supply.rbegin(); entry != by_supply.rend(); ++entry) {
    // The oldest work is tried too, since a loop that has run ahead got stuck there.
    ++searches;
    if (searches > most_searches && searches + (most_searches / 4) <= by_supply.size()) continue;
    const Index start = points + entry->first;
    std::vector<Index> distance(num_vertices(graph));
    std::vector<GraphEdge> reached_by(num_vertices(graph));
    boost::breadth_first_search(
        graph, start,
        boost::visitor(boost::make_bfs_visitor(
            std::pair(boost::record_distances(distance.data(), boost::on_tree_edge()),
                      boost::record_edge_predecessors(reached_by.data(), boost::on_tree_edge())))));
    const Need* closing =
        std::ranges::min(entry->second, {}, [&](const Need* need) { return distance[need->waiter]; });
    if (distance[closing->waiter] > best_length) continue;
    best_length = distance[closing->waiter];
    best.clear();
    for (Point point = closing->waiter;;) {
      const Index supply = source(reached_by[point], graph);
      best.push_back({supply == start ? *closing : *graph[reached_by[supply]], point});
      if (supply == start) break;
      point = best.back().need.waiter;
    }
    std::ranges::reverse(best);
  }
  return best;
}

/// A loop that has run ahead waits for one flag many times over. If it can, this returns a cycle through the
/// wait that needs the least, which is the one in the first round that is stuck.
std::vector<Knot::Link> earliest_cycle(const Graph& graph, Index points,
                                       const std::vector<const Need*>& unmet,
                                       const std::vector<const Need*>& needs) {
  std::map<Index, std::uint64_t> least;
  for (const Need* need : unmet) {
    auto& amount = least.try_emplace(need->supply, need->amount).first->second;
    amount = std::min(amount, need->amount);
  }
  const auto is_later = [&](const Need* need) {
    return need != nullptr && need->wait == Wait::flag && need->amount > least.at(need->supply);
  };
  if (std::ranges::none_of(unmet, is_later)) return shortest_cycle(graph, points, needs);
  Graph earliest(num_vertices(graph));
  for (const GraphEdge edge : boost::make_iterator_range(edges(graph))) {
    if (!is_later(graph[edge])) add_edge(source(edge, graph), target(edge, graph), graph[edge], earliest);
  }
  const auto component = components_of(earliest).of;
  auto kept = needs;
  std::erase_if(kept, [&](const Need* need) {
    return is_later(need) || component[need->waiter] != component[points + need->supply];
  });
  return kept.empty() ? shortest_cycle(graph, points, needs) : shortest_cycle(earliest, points, kept);
}

}  // namespace

Index WaitGraph::add_supply(std::vector<Supplier> suppliers) {
  supplies_.push_back(std::move(suppliers));
  return supplies_.size() - 1;
}

void WaitGraph::add_any(Need need, const std::vector<Point>& any_of) {
  std::vector<Supplier> suppliers;
  suppliers.reserve(any_of.size());
  for (const Point point : any_of) suppliers.push_back({point});
  need.supply = add_supply(std::move(suppliers));
  add(need);
}

/// Starts from the points that need nothing, and lets each that can happen add to its supplies.
WaitGraph::Solution WaitGraph::solve(Evidence up_to) const {
  std::vector<Index> unmet(points_);
  std::vector<const Need*> by_supply;
  for (const Need& need : needs_) {
    if (assumes_more(need.evidence, up_to)) continue;
    ++unmet[need.waiter];
    by_supply.push_back(&need);
  }
  std::ranges::sort(by_supply, {}, [](const Need* need) { return std::pair{need->supply, need->amount}; });
  std::vector<Index> next_need(supplies_.size(), by_supply.size());
  for (Index place = by_supply.size(); place-- > 0;) next_need[by_supply[place]->supply] = place;

  std::vector<std::vector<std::pair<Index, std::uint64_t>>> feeds(points_);
  for (Index supply = 0; supply < supplies_.size(); ++supply) {
    for (const auto& [point, amount] : supplies_[supply]) feeds[point].emplace_back(supply, amount);
  }

  Solution solution{std::vector<bool>(points_, true), std::vector<std::uint64_t>(supplies_.size())};
  std::vector<Point> free;
  for (Point point = 0; point < points_; ++point) {
    if (unmet[point] == 0) free.push_back(point);
  }
  while (!free.empty()) {
    const Point point = free.back();
    free.pop_back();
    solution.stuck[point] = false;
    for (const auto& [supply, amount] : feeds[point]) {
      solution.supplied[supply] += amount;
      for (Index& next = next_need[supply]; next < by_supply.size(); ++next) {
        const Need& need = *by_supply[next];
        if (need.supply != supply || need.amount > solution.supplied[supply]) break;
        if (--unmet[need.waiter] == 0) free.push_back(need.waiter);
      }
    }
  }
  return solution;
}

std::vector<Knot> WaitGraph::dead_ends(Evidence level) const {
  std::vector<std::uint64_t> whole(supplies_.size());
  for (Index supply = 0; supply < supplies_.size(); ++supply) {
    for (const Supplier& supplier : supplies_[supply]) whole[supply] += supplier.amount;
  }
  std::vector<Knot> knots;
  for (const Need& need : needs_) {
    if (!assumes_more(need.evidence, level) && need.amount > whole[need.supply])
      knots.push_back({{need.waiter}, {{need}}});
  }
  return knots;
}

std::vector<Knot> WaitGraph::knots(Evidence level) const {
  const auto [stuck, supplied] = solve(level);
  if (std::ranges::count(stuck, true) == 0) return {};
  if (auto ends = dead_ends(level); !ends.empty()) return ends;

  Graph graph(points_ + supplies_.size());
  std::vector<const Need*> unmet;
  std::vector<bool> is_wanted(supplies_.size());
  for (const Need& need : needs_) {
    if (assumes_more(need.evidence, level) || need.amount <= supplied[need.supply]) continue;
    unmet.push_back(&need);
    add_edge(need.waiter, points_ + need.supply, &need, graph);
    if (is_wanted[need.supply]) continue;
    is_wanted[need.supply] = true;
    for (const Supplier& supplier : supplies_[need.supply]) {
      if (stuck[supplier.point]) add_edge(points_ + need.supply, supplier.point, nullptr, graph);
    }
  }

  const auto [component, is_victim] = components_of(graph);
  std::map<Index, std::vector<const Need*>> decisive;
  for (const Need* need : unmet) {
    const Index home = component[need->waiter];
    if (!is_victim[home] && need->evidence == level && need->wait != Wait::part)
      decisive[home].push_back(need);
  }

  constexpr std::size_t most_knots = 8;
  std::vector<Knot> knots;
  for (const auto& [home, needs] : decisive) {
    if (knots.size() == most_knots) break;
    Knot& knot = knots.emplace_back(Knot{.cycle = earliest_cycle(graph, points_, unmet, needs)});
    for (Point point = 0; point < points_; ++point) {
      if (component[point] == home) knot.points.push_back(point);
    }
  }
  return knots;
}

}  // namespace streamjam
