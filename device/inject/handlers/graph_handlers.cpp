// Captures and graphs. A graph's host nodes are wrapped only for the length of the call that copies them into
// an executable graph. So it does not matter how they were made, and the program never sees a wrapper.

#include "device/inject/handlers/handlers.hpp"

namespace streamjam::inject {
namespace {

void begin_capture(Caller& caller, CUstream stream, CUstreamCaptureMode mode) {
  caller.use_stream(stream);
  // The prober could not be let in again, since the end of the capture would go unnoticed.
  if (caller.stream() == nullptr) {
    caller.process.prober.keep_out_for_good();
    return;
  }
  caller.process.prober.keep_out(no_id);
  // It is listed first, since another thread may spoil it before this call returns.
  const std::uint64_t number =
      caller.process.captures.begin({caller.entry, mode, caller.stream()->legacy != no_id});
  caller.at_return = [&caller, number] {
    if (caller.result == CUDA_SUCCESS) {
      caller.stream()->capture = number;
    } else {
      caller.process.captures.end(number);
      caller.process.prober.let_in(no_id);
    }
  };
}

/// A capture that was spoiled ends with an error, but one that is ended from the wrong place stays open.
void end_capture(Caller& caller) {
  const bool has_ended = caller.result == CUDA_SUCCESS ||
                         caller.result == CUDA_ERROR_STREAM_CAPTURE_INVALIDATED ||
                         caller.result == CUDA_ERROR_STREAM_CAPTURE_UNJOINED;
  const std::uint64_t capture = caller.capture();
  if (!has_ended || capture == 0) return;
  for (Id stream = 0; stream < gpu_trace().streams.size(); ++stream) {
    auto expected = capture;
    caller.process.streams.live(stream).capture.compare_exchange_strong(expected, 0);
  }
  caller.process.captures.end(capture);
  caller.process.prober.let_in(no_id);
}

void add_captures(Handlers& handlers) {
  handlers.add({"cuStreamBeginCapture"}, Call::capture, [](Caller& caller, CUstream stream) {
    begin_capture(caller, stream, CU_STREAM_CAPTURE_MODE_GLOBAL);
  });
  handlers.add(
      {"cuStreamBeginCapture_v2", "cuStreamBeginRecaptureToGraph"}, Call::capture,
      [](Caller& caller, CUstream stream, CUstreamCaptureMode mode) { begin_capture(caller, stream, mode); });
  handlers.add({"cuStreamBeginCaptureToGraph"}, Call::capture,
               [](Caller& caller, CUstream stream, Unread, Unread, Unread, Unread, CUstreamCaptureMode mode) {
                 begin_capture(caller, stream, mode);
               });
  handlers.add({"cuStreamEndCapture"}, Call::capture, [](Caller& caller, CUstream stream) {
    caller.use_stream(stream);
    caller.at_return = [&caller] { end_capture(caller); };
  });
}

using FoundHostNodes = std::vector<std::pair<CUgraphNode, CUDA_HOST_NODE_PARAMS>>;

/// Lists the host nodes of a graph and its children, and notes the events that they record.
void survey(CUgraph graph, Events& events, FoundHostNodes& found) {
  std::size_t count = 0;
  if (graph == nullptr || real_driver.get_nodes(graph, nullptr, &count) != CUDA_SUCCESS || count == 0) return;
  std::vector<CUgraphNode> nodes(count);
  if (real_driver.get_nodes(graph, nodes.data(), &count) != CUDA_SUCCESS) return;
  for (auto* const node : nodes) {
    CUgraphNodeType type = CU_GRAPH_NODE_TYPE_EMPTY;
    CUDA_HOST_NODE_PARAMS host{};
    CUgraph child = nullptr;
    CUevent event = nullptr;
    real_driver.get_node_type(node, &type);
    if (type == CU_GRAPH_NODE_TYPE_HOST && real_driver.get_host_node(node, &host) == CUDA_SUCCESS)
      found.emplace_back(node, host);
    if (type == CU_GRAPH_NODE_TYPE_GRAPH && real_driver.get_child_graph(node, &child) == CUDA_SUCCESS)
      survey(child, events, found);
    if (type == CU_GRAPH_NODE_TYPE_EVENT_RECORD &&
        real_driver.get_recorded_event(node, &event) == CUDA_SUCCESS)
      events.share(event);
  }
}

/// Wraps the graph's host nodes until the call returns, and returns how many they are. `nodes` may be null.
std::uint32_t wrap_during_call(Caller& caller, CUgraph graph, HostNodes* nodes) {
  FoundHostNodes found;
  survey(graph, caller.process.events, found);
  if (nodes == nullptr) return 0;
  std::erase_if(found, [&](const auto& node) {
    const CUDA_HOST_NODE_PARAMS wrapped = nodes->wrap(node.second);
    return real_driver.set_host_node(node.first, &wrapped) != CUDA_SUCCESS;
  });
  caller.at_return = [found] {
    for (const auto& [node, given] : found) real_driver.set_host_node(node, &given);
  };
  return static_cast<std::uint32_t>(found.size());
}

void instantiate(Caller& caller, const CUgraphExec* made, CUgraph graph) {
  auto nodes = std::make_shared<HostNodes>();
  nodes->count = wrap_during_call(caller, graph, nodes.get());
  caller.at_return = [&caller, made, nodes, unwrap = std::move(caller.at_return)] {
    unwrap();
    if (caller.result == CUDA_SUCCESS) caller.process.graphs.add(*made, nodes);
  };
}

void update(Caller& caller, CUgraphExec updated, CUgraph graph) {
  wrap_during_call(caller, graph, caller.process.graphs.find(updated).get());
}

/// Points the argument at a copy, which lasts until the call returns.
template <typename Parameters>
Parameters& copy_for_call(Caller& caller, Parameters*& argument) {
  auto copy = std::make_shared<Parameters>(*argument);
  caller.at_return = [copy] {};
  argument = copy.get();
  return *argument;
}

void update_node(Caller& caller, CUgraphExec updated, CUgraphNodeParams*& given) {
  if (given->type == CU_GRAPH_NODE_TYPE_GRAPH) update(caller, updated, given->graph.graph);
  if (given->type == CU_GRAPH_NODE_TYPE_EVENT_RECORD) caller.process.events.share(given->eventRecord.event);
  const auto nodes = caller.process.graphs.find(updated);
  if (given->type != CU_GRAPH_NODE_TYPE_HOST || !nodes) return;
  auto& host = copy_for_call(caller, given).host;
  const CUDA_HOST_NODE_PARAMS wrapped = nodes->wrap({host.fn, host.userData});
  host.fn = wrapped.fn;
  host.userData = wrapped.userData;
}

void add_updates(Handlers& handlers) {
  handlers.add({"cuGraphExecUpdate", "cuGraphExecUpdate_v2"}, Call::allocate,
               [](Caller& caller, CUgraphExec updated, CUgraph graph) { update(caller, updated, graph); });
  handlers.add(
      {"cuGraphExecChildGraphNodeSetParams"}, Call::allocate,
      [](Caller& caller, CUgraphExec updated, Unread, CUgraph child) { update(caller, updated, child); });
  handlers.add({"cuGraphExecHostNodeSetParams"}, Call::allocate,
               [](Caller& caller, CUgraphExec updated, Unread, CUDA_HOST_NODE_PARAMS*& given) {
                 const auto nodes = caller.process.graphs.find(updated);
                 if (!nodes || given == nullptr) return;
                 const CUDA_HOST_NODE_PARAMS wrapped = nodes->wrap(*given);
                 copy_for_call(caller, given) = wrapped;
               });
  handlers.add({"cuGraphExecNodeSetParams"}, Call::allocate,
               [](Caller& caller, CUgraphExec updated, Unread, CUgraphNodeParams*& given) {
                 if (given != nullptr) update_node(caller, updated, given);
               });
  handlers.add({"cuGraphExecEventRecordNodeSetEvent"}, Call::allocate, nullptr,
               [](Caller& caller, Unread, Unread, CUevent event) { caller.process.events.share(event); });
}

void launch_graph(Caller& caller, CUgraphExec graph, CUstream stream) {
  caller.queue(stream, WorkKind::kernel);
  const auto nodes = caller.process.graphs.find(graph);
  if (!nodes) return;
  // Should the driver capture the launch, the other graph would run these nodes at times that are not known.
  if (caller.capture() != 0) {
    caller.process.graphs.keep_for_good();
    return;
  }
  nodes->add_launch(caller.entry);
  if (caller.stream() != nullptr) caller.stream()->last_callback = caller.entry.entered + nodes->count;
  caller.at_return = [&caller, nodes] {
    if (caller.result != CUDA_SUCCESS) nodes->remove_failed_launch(caller.entry.entered);
  };
}

}  // namespace

void add_graph_handlers(Handlers& handlers) {
  add_captures(handlers);
  add_updates(handlers);
  handlers.add({"cuGraphInstantiate", "cuGraphInstantiate_v2", "cuGraphInstantiateWithFlags",
                "cuGraphInstantiateWithParams"},
               Call::allocate, [](Caller& caller, const CUgraphExec* made, CUgraph graph) {
                 instantiate(caller, made, graph);
               });
  handlers.add({"cuGraphLaunch"}, Call::graph_launch, [](Caller& caller, CUgraphExec graph, CUstream stream) {
    launch_graph(caller, graph, stream);
  });
  handlers.add({"cuGraphUpload"}, Call::copy_async,
               [](Caller& caller, Unread, CUstream stream) { caller.queue(stream, WorkKind::copy); });
  // Another thread may get the same handle before this call returns.
  handlers.add({"cuGraphExecDestroy"}, Call::allocate, [](Caller& caller, CUgraphExec graph) {
    const auto nodes = caller.process.graphs.find(graph);
    caller.process.graphs.remove(graph);
    caller.at_return = [&caller, graph, nodes] {
      if (nodes && caller.result != CUDA_SUCCESS) caller.process.graphs.add(graph, nodes);
    };
  });
}

}  // namespace streamjam::inject
