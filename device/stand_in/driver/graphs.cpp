// Building graphs, and asking about them.

#include <algorithm>
#include <span>

#include "device/stand_in/driver/actions.hpp"
#include "device/stand_in/driver/entry.hpp"

using namespace streamjam;
using namespace streamjam::stand_in;

namespace {

/// `make` gives the new node.
template <typename Make>
CUresult add_node(CUgraphNode* added, CUgraph handle, const CUgraphNode* after, std::size_t count,
                  const Make& make) {
  return gpu_call([&] {
    require(added != nullptr && (after != nullptr || count == 0));
    const auto graph = machine().graphs.at(handle);
    std::vector<Index> places;
    for (auto* const earlier : std::span(after, count)) {
      const auto node = machine().nodes.at(earlier);
      require(node->graph == graph.get());
      places.push_back(node->place);
    }
    GraphNode node = make();
    node.after = std::move(places);
    out(added) = reinterpret_cast<CUgraphNode>(&graph->add(std::move(node)));
  });
}

GraphNode node_for(Action action) {
  return {type_of(action), std::move(action)};
}

/// What a node of this type does.
template <typename Kind>
Kind& action_in(CUgraphNode node) {
  return out(std::get_if<Kind>(&machine().nodes.at(node)->action));
}

template <typename Predicate>
CUresult list_nodes(CUgraph graph, CUgraphNode* listed, std::size_t* count, Predicate is_wanted) {
  return plain_call([&] {
    const std::size_t room = listed != nullptr ? out(count) : 0;
    std::fill_n(listed, room, nullptr);
    std::size_t found = 0;
    for (const auto& node : machine().graphs.at(graph)->nodes) {
      if (is_wanted(*node) && found++ < room) listed[found - 1] = reinterpret_cast<CUgraphNode>(node.get());
    }
    out(count) = listed != nullptr ? std::min(found, room) : found;
  });
}

CUresult add_edges(CUgraph graph, const CUgraphNode* from, const CUgraphNode* to, std::size_t count) {
  return plain_call([&] {
    for (std::size_t edge = 0; edge < count; ++edge) {
      const auto earlier = machine().nodes.at(from[edge]);
      const auto later = machine().nodes.at(to[edge]);
      require(earlier != later && earlier->graph == later->graph &&
              later->graph == machine().graphs.at(graph).get());
      require(std::ranges::count(later->after, earlier->place) == 0);
      later->after.push_back(earlier->place);
    }
  });
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name,readability-identifier-naming): they are
// CUDA's.
CUresult cuGraphCreate(CUgraph* graph, unsigned flags) {
  return plain_call([&] {
    require(flags == 0 && graph != nullptr);
    out(graph) = machine().graphs.add(std::make_shared<Graph>());
  });
}

CUresult cuGraphClone(CUgraph* copy, CUgraph graph) {
  return plain_call([&] { out(copy) = machine().graphs.at(graph)->clone(); });
}

CUresult cuGraphDestroy(CUgraph handle) {
  return plain_call([&] {
    const auto graph = machine().graphs.at(handle);
    require(std::ranges::count(machine().captures, graph, &StreamCapture::graph) == 0,
            CUDA_ERROR_ILLEGAL_STATE);
    graph->forget();
  });
}

CUresult cuGraphAddKernelNode(CUgraphNode* added, CUgraph graph, const CUgraphNode* after, std::size_t count,
                              const CUDA_KERNEL_NODE_PARAMS* kernel) {
  return add_node(added, graph, after, count, [&] { return node_for(launch_of(out(kernel))); });
}

CUresult cuGraphAddMemcpyNode(CUgraphNode* added, CUgraph graph, const CUgraphNode* after, std::size_t count,
                              const CUDA_MEMCPY3D* copy, CUcontext /*context*/) {
  return add_node(added, graph, after, count, [&] { return node_for(copy_of(out(copy))); });
}

CUresult cuGraphAddMemsetNode(CUgraphNode* added, CUgraph graph, const CUgraphNode* after, std::size_t count,
                              const CUDA_MEMSET_NODE_PARAMS* fill, CUcontext /*context*/) {
  return add_node(added, graph, after, count, [&] { return node_for(fill_of(out(fill))); });
}

CUresult cuGraphAddHostNode(CUgraphNode* added, CUgraph graph, const CUgraphNode* after, std::size_t count,
                            const CUDA_HOST_NODE_PARAMS* host) {
  return add_node(added, graph, after, count, [&] { return node_for(host_call_of(out(host))); });
}

CUresult cuGraphAddEmptyNode(CUgraphNode* added, CUgraph graph, const CUgraphNode* after, std::size_t count) {
  return add_node(added, graph, after, count, [] { return GraphNode(); });
}

CUresult cuGraphAddChildGraphNode(CUgraphNode* added, CUgraph graph, const CUgraphNode* after,
                                  std::size_t count, CUgraph child) {
  return add_node(added, graph, after, count, [&] {
    return GraphNode{.type = CU_GRAPH_NODE_TYPE_GRAPH,
                     .child = machine().graphs.at(machine().graphs.at(child)->clone())};
  });
}

CUresult cuGraphAddEventRecordNode(CUgraphNode* added, CUgraph graph, const CUgraphNode* after,
                                   std::size_t count, CUevent event) {
  return add_node(added, graph, after, count,
                  [&] { return node_for(Record{.event = machine().events.at(event)}); });
}

CUresult cuGraphAddEventWaitNode(CUgraphNode* added, CUgraph graph, const CUgraphNode* after,
                                 std::size_t count, CUevent event) {
  return add_node(added, graph, after, count,
                  [&] { return node_for(AwaitRecord{.event = machine().events.at(event)}); });
}

// An edge of any type is taken to wait for the end of the earlier node.
#if CUDA_VERSION >= 12030
CUresult cuGraphAddDependencies_v2(CUgraph graph, const CUgraphNode* from, const CUgraphNode* to,
                                   const CUgraphEdgeData* /*types*/, std::size_t count) {
  return add_edges(graph, from, to, count);
}
#endif

#undef cuGraphAddDependencies
extern "C" CUresult cuGraphAddDependencies(CUgraph graph, const CUgraphNode* from, const CUgraphNode* to,
                                           std::size_t count) {
  return add_edges(graph, from, to, count);
}

CUresult cuGraphGetNodes(CUgraph graph, CUgraphNode* listed, std::size_t* count) {
  return list_nodes(graph, listed, count, [](const GraphNode& /*node*/) { return true; });
}

CUresult cuGraphGetRootNodes(CUgraph graph, CUgraphNode* listed, std::size_t* count) {
  return list_nodes(graph, listed, count, [](const GraphNode& node) { return node.after.empty(); });
}

CUresult cuGraphNodeGetType(CUgraphNode node, CUgraphNodeType* type) {
  return plain_call([&] { out(type) = machine().nodes.at(node)->type; });
}

CUresult cuGraphChildGraphNodeGetGraph(CUgraphNode node, CUgraph* child) {
  return plain_call(
      [&] { out(child) = reinterpret_cast<CUgraph>(&out(machine().nodes.at(node)->child.get())); });
}

CUresult cuGraphEventRecordNodeGetEvent(CUgraphNode node, CUevent* event) {
  return plain_call([&] { out(event) = reinterpret_cast<CUevent>(action_in<Record>(node).event.get()); });
}

CUresult cuGraphHostNodeGetParams(CUgraphNode node, CUDA_HOST_NODE_PARAMS* host) {
  return plain_call(
      [&] { out(host) = {action_in<HostCall>(node).function, action_in<HostCall>(node).argument}; });
}

CUresult cuGraphHostNodeSetParams(CUgraphNode node, const CUDA_HOST_NODE_PARAMS* host) {
  return plain_call([&] { action_in<HostCall>(node) = host_call_of(out(host)); });
}

CUresult cuGraphKernelNodeSetParams(CUgraphNode node, const CUDA_KERNEL_NODE_PARAMS* kernel) {
  return gpu_call([&] { action_in<Launch>(node) = launch_of(out(kernel)); });
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name,readability-identifier-naming)
