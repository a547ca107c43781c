// Captures, and graphs whose only nodes are host nodes and child graphs. They run in the order of their
// making.

#include <atomic>
#include <deque>
#include <thread>
#include <vector>

#include "tests/watch/fake_driver/inside.hpp"

// NOLINTBEGIN(readability-identifier-naming): cuda.h has declared these.
struct CUgraphNode_st {
  CUDA_HOST_NODE_PARAMS host{};
  CUgraph child = nullptr;
};
struct CUgraph_st {
  std::deque<CUgraphNode_st> nodes;
};
struct CUgraphExec_st {
  std::vector<std::pair<CUgraphNode, CUDA_HOST_NODE_PARAMS>> functions;
};
// NOLINTEND(readability-identifier-naming)

namespace {

std::deque<CUgraph_st> graphs;
std::deque<CUgraphExec_st> executables;
std::atomic<int> launches_made;
std::atomic<int> launches_run;

struct {
  std::atomic<CUstream> stream;
  std::atomic<bool> is_global;
  std::atomic<bool> is_spoiled;
  CUgraph graph = nullptr;
} capture;

void flatten(CUgraph graph, CUgraphExec into) {
  for (auto& node : graph->nodes) {
    if (node.child != nullptr) {
      flatten(node.child, into);
    } else {
      into->functions.emplace_back(&node, node.host);
    }
  }
}

template <typename Value>
CUresult give(Value* result, std::type_identity_t<Value> value) {
  *result = value;
  return CUDA_SUCCESS;
}

}  // namespace

bool fake::capture_host_function(CUstream stream, CUDA_HOST_NODE_PARAMS function) {
  if (stream == nullptr || stream != capture.stream) return false;
  capture.graph->nodes.push_back({function});
  return true;
}

bool fake::spoil_capture() {
  if (capture.stream == nullptr || !capture.is_global) return false;
  capture.is_spoiled = true;
  return true;
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the driver's names are in another style.
CUresult cuStreamBeginCapture(CUstream stream, CUstreamCaptureMode mode) {
  capture.is_global = mode == CU_STREAM_CAPTURE_MODE_GLOBAL;
  capture.stream = stream;
  return cuGraphCreate(&capture.graph, 0);
}
CUresult cuStreamEndCapture(CUstream /*stream*/, CUgraph* graph) {
  capture.stream = nullptr;
  return capture.is_spoiled.exchange(false) ? CUDA_ERROR_STREAM_CAPTURE_INVALIDATED
                                            : give(graph, capture.graph);
}

CUresult cuGraphCreate(CUgraph* graph, unsigned /*flags*/) {
  return give(graph, &graphs.emplace_back());
}
CUresult cuGraphAddHostNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* /*after*/, size_t /*count*/,
                            const CUDA_HOST_NODE_PARAMS* host) {
  return give(node, &graph->nodes.emplace_back(CUgraphNode_st{*host}));
}
CUresult cuGraphAddChildGraphNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* /*after*/,
                                  size_t /*count*/, CUgraph child) {
  return give(node, &graph->nodes.emplace_back(CUgraphNode_st{.child = child}));
}

CUresult cuGraphGetNodes(CUgraph graph, CUgraphNode* nodes, size_t* count) {
  for (size_t index = 0; nodes != nullptr && index < *count; ++index) nodes[index] = &graph->nodes.at(index);
  return give(count, graph->nodes.size());
}
CUresult cuGraphNodeGetType(CUgraphNode node, CUgraphNodeType* type) {
  return give(type, node->child != nullptr ? CU_GRAPH_NODE_TYPE_GRAPH : CU_GRAPH_NODE_TYPE_HOST);
}
CUresult cuGraphChildGraphNodeGetGraph(CUgraphNode node, CUgraph* graph) {
  return give(graph, node->child);
}
CUresult cuGraphHostNodeGetParams(CUgraphNode node, CUDA_HOST_NODE_PARAMS* host) {
  return give(host, node->host);
}
CUresult cuGraphHostNodeSetParams(CUgraphNode node, const CUDA_HOST_NODE_PARAMS* host) {
  return give(&node->host, *host);
}

CUresult cuGraphInstantiateWithFlags(CUgraphExec* made, CUgraph graph, unsigned long long /*flags*/) {
  flatten(graph, &executables.emplace_back());
  return give(made, &executables.back());
}
CUresult cuGraphExecUpdate(CUgraphExec updated, CUgraph graph, CUgraphExecUpdateResultInfo* /*result*/) {
  updated->functions.clear();
  flatten(graph, updated);
  return CUDA_SUCCESS;
}
CUresult cuGraphExecHostNodeSetParams(CUgraphExec updated, CUgraphNode node,
                                      const CUDA_HOST_NODE_PARAMS* host) {
  for (auto& [origin, function] : updated->functions) {
    if (origin == node) function = *host;
  }
  return CUDA_SUCCESS;
}
CUresult cuGraphExecDestroy(CUgraphExec /*destroyed*/) {
  return CUDA_SUCCESS;
}

CUresult cuGraphLaunch(CUgraphExec launched, CUstream /*stream*/) {
  fake::run_later([functions = launched->functions, turn = launches_made++] {
    while (launches_run != turn) std::this_thread::sleep_for(std::chrono::milliseconds(1));
    for (const auto& [origin, function] : functions) function.fn(function.userData);
    ++launches_run;
  });
  return CUDA_SUCCESS;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
