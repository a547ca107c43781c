#pragma once

#include <cuda.h>

#include <memory>
#include <vector>

#include "device/stand_in/machine/work.hpp"

namespace streamjam::stand_in {

struct Graph;

struct GraphNode {
  CUgraphNodeType type = CU_GRAPH_NODE_TYPE_EMPTY;
  Action action;
  std::shared_ptr<Graph> child;
  /// Its graph, which owns it, and its place there.
  Graph* graph = nullptr;
  Index place = no_index;
  /// The places of the nodes that it waits for.
  std::vector<Index> after;
};

struct Graph {
  /// Gives the node its handle too.
  GraphNode& add(GraphNode node);
  /// Makes a copy, with copies of its children, and gives them all handles.
  [[nodiscard]] CUgraph clone() const;
  /// Takes back the handles of the graph, its nodes and its children.
  void forget();

  std::vector<std::shared_ptr<GraphNode>> nodes;
};

/// The type of the node that does this.
CUgraphNodeType type_of(const Action& action);

/// One node of a graph that is ready to run. The nodes of child graphs are among them.
struct GraphStep {
  Action action;
  /// The node that it came from, which may have been destroyed since.
  const GraphNode* source = nullptr;
  std::vector<Index> next;
  Index waits_for = 0;
};
using GraphSteps = std::vector<GraphStep>;

/// Throws Refusal if the graph has a cycle.
GraphSteps steps_of(const Graph& graph);

/// One launch of an executable graph.
struct GraphRun {
  explicit GraphRun(std::shared_ptr<const GraphSteps> all);

  std::shared_ptr<const GraphSteps> steps;
  /// For each step, how many of those that it waits for have yet to end.
  std::vector<Index> waits_for;
  Index unfinished;
  int priority = 0;
  /// CUDA runs one launch of an executable graph at a time. This is the one before, until it has ended.
  std::shared_ptr<GraphRun> previous;
  bool has_ended = false;
};

struct ExecutableGraph {
  /// A launch keeps the steps that it began with, so a change replaces them all.
  std::shared_ptr<const GraphSteps> steps;
  std::weak_ptr<GraphRun> latest;
};

}  // namespace streamjam::stand_in
