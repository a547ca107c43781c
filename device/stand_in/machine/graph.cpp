#include "device/stand_in/machine/graph.hpp"

#include "device/stand_in/machine/machine.hpp"

namespace streamjam::stand_in {
namespace {

void order(GraphSteps& steps, Index earlier, Index later) {
  steps[earlier].next.push_back(later);
  ++steps[later].waits_for;
}

/// A child graph becomes an empty step, its own steps, and another empty step.
void append(const Graph& graph, GraphSteps& steps) {
  std::vector<std::pair<Index, Index>> spans;
  for (const auto& node : graph.nodes) {
    const Index first = steps.size();
    steps.push_back({node->action, node.get()});
    if (node->child) {
      append(*node->child, steps);
      steps.emplace_back();
      for (Index inner = first; inner + 1 < steps.size(); ++inner) {
        if (inner != first && steps[inner].waits_for == 0) order(steps, first, inner);
      }
      for (Index inner = first; inner + 1 < steps.size(); ++inner) {
        if (steps[inner].next.empty()) order(steps, inner, steps.size() - 1);
      }
    }
    spans.emplace_back(first, steps.size() - 1);
  }
  for (const auto& node : graph.nodes) {
    for (const Index earlier : node->after) order(steps, spans[earlier].second, spans[node->place].first);
  }
}

bool has_cycle(const GraphSteps& steps) {
  std::vector<Index> waits_for;
  std::vector<Index> ordered;
  for (const GraphStep& step : steps) {
    if (step.waits_for == 0) ordered.push_back(waits_for.size());
    waits_for.push_back(step.waits_for);
  }
  for (Index done = 0; done < ordered.size(); ++done) {
    for (const Index later : steps[ordered[done]].next) {
      if (--waits_for[later] == 0) ordered.push_back(later);
    }
  }
  return ordered.size() < steps.size();
}

}  // namespace

GraphNode& Graph::add(GraphNode node) {
  node.graph = this;
  node.place = nodes.size();
  machine().nodes.add(nodes.emplace_back(std::make_shared<GraphNode>(std::move(node))));
  return *nodes.back();
}

CUgraph Graph::clone() const {
  auto copy = std::make_shared<Graph>();
  for (const auto& node : nodes) {
    GraphNode& added = copy->add(*node);
    if (added.child) added.child = machine().graphs.at(added.child->clone());
  }
  return machine().graphs.add(std::move(copy));
}

void Graph::forget() {
  for (const auto& node : nodes) {
    if (node->child) node->child->forget();
    machine().nodes.remove(reinterpret_cast<CUgraphNode>(node.get()));
  }
  machine().graphs.remove(reinterpret_cast<CUgraph>(this));
}

CUgraphNodeType type_of(const Action& action) {
  if (std::holds_alternative<Launch>(action)) return CU_GRAPH_NODE_TYPE_KERNEL;
  if (std::holds_alternative<Copy>(action)) return CU_GRAPH_NODE_TYPE_MEMCPY;
  if (std::holds_alternative<Fill>(action)) return CU_GRAPH_NODE_TYPE_MEMSET;
  if (std::holds_alternative<HostCall>(action)) return CU_GRAPH_NODE_TYPE_HOST;
  if (std::holds_alternative<Record>(action)) return CU_GRAPH_NODE_TYPE_EVENT_RECORD;
  if (std::holds_alternative<AwaitRecord>(action)) return CU_GRAPH_NODE_TYPE_WAIT_EVENT;
  return std::holds_alternative<std::monostate>(action) ? CU_GRAPH_NODE_TYPE_EMPTY
                                                        : CU_GRAPH_NODE_TYPE_BATCH_MEM_OP;
}

GraphSteps steps_of(const Graph& graph) {
  GraphSteps steps;
  append(graph, steps);
  require(!has_cycle(steps));
  return steps;
}

GraphRun::GraphRun(std::shared_ptr<const GraphSteps> all) : steps(std::move(all)), unfinished(steps->size()) {
  for (const GraphStep& step : *steps) waits_for.push_back(step.waits_for);
}

}  // namespace streamjam::stand_in
