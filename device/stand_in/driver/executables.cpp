// Making executable graphs, and changing them.

#include <algorithm>

#include "device/stand_in/driver/actions.hpp"
#include "device/stand_in/driver/entry.hpp"

using namespace streamjam;
using namespace streamjam::stand_in;

namespace {

void load_kernels_of(const GraphSteps& steps) {
  for (const GraphStep& step : steps) {
    if (const auto* launch = std::get_if<Launch>(&step.action)) load(working_context(), *launch->kernel);
  }
}

/// `make` gives what the node is to do from the next launch on.
template <typename Make>
CUresult change_step(CUgraphExec handle, CUgraphNode node, const Make& make) {
  return gpu_call([&] {
    const auto executable = machine().executables.at(handle);
    auto steps = std::make_shared<GraphSteps>(*executable->steps);
    const auto step = std::ranges::find(*steps, reinterpret_cast<const GraphNode*>(node), &GraphStep::source);
    Action action = make();
    require(node != nullptr && step != steps->end() && step->action.index() == action.index());
    step->action = std::move(action);
    load_kernels_of(*steps);
    executable->steps = std::move(steps);
  });
}

CUgraphExecUpdateResult compare(const GraphSteps& before, const GraphSteps& after) {
  if (!std::ranges::equal(before, after, {}, &GraphStep::next, &GraphStep::next))
    return CU_GRAPH_EXEC_UPDATE_ERROR_TOPOLOGY_CHANGED;
  const auto kind_of = [](const GraphStep& step) { return step.action.index(); };
  return std::ranges::equal(before, after, {}, kind_of, kind_of)
             ? CU_GRAPH_EXEC_UPDATE_SUCCESS
             : CU_GRAPH_EXEC_UPDATE_ERROR_NODE_TYPE_CHANGED;
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name,readability-identifier-naming): they are
// CUDA's.
CUresult cuGraphInstantiateWithFlags(CUgraphExec* made, CUgraph graph, unsigned long long /*flags*/) {
  return gpu_call([&] {
    require(made != nullptr);
    auto steps = std::make_shared<const GraphSteps>(steps_of(*machine().graphs.at(graph)));
    load_kernels_of(*steps);
    out(made) =
        machine().executables.add(std::make_shared<ExecutableGraph>(ExecutableGraph{std::move(steps)}));
  });
}

CUresult cuGraphExecDestroy(CUgraphExec executable) {
  return gpu_call([&] { machine().executables.remove(executable); });
}

CUresult cuGraphExecUpdate(CUgraphExec handle, CUgraph graph, CUgraphExecUpdateResultInfo* outcome) {
  return gpu_call([&] {
    const auto executable = machine().executables.at(handle);
    auto steps = std::make_shared<GraphSteps>(steps_of(*machine().graphs.at(graph)));
    out(outcome) = {compare(*executable->steps, *steps)};
    require(outcome->result == CU_GRAPH_EXEC_UPDATE_SUCCESS, CUDA_ERROR_GRAPH_EXEC_UPDATE_FAILURE);
    // The program goes on naming the nodes of the graph that it instantiated.
    for (Index step = 0; step < steps->size(); ++step)
      (*steps)[step].source = (*executable->steps)[step].source;
    load_kernels_of(*steps);
    executable->steps = std::move(steps);
  });
}

CUresult cuGraphExecKernelNodeSetParams(CUgraphExec executable, CUgraphNode node,
                                        const CUDA_KERNEL_NODE_PARAMS* kernel) {
  return change_step(executable, node, [&] { return launch_of(out(kernel)); });
}

CUresult cuGraphExecHostNodeSetParams(CUgraphExec executable, CUgraphNode node,
                                      const CUDA_HOST_NODE_PARAMS* host) {
  return change_step(executable, node, [&] { return host_call_of(out(host)); });
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name,readability-identifier-naming)
