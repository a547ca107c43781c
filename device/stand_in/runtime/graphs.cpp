// Graphs. The runtime's handles, and most of its structs, are the driver's.

#include "device/stand_in/runtime/entry.hpp"

using namespace streamjam::stand_in::runtime;

namespace {

/// Calls `use` with the driver's form of a kernel node's parameters.
template <typename Use>
cudaError_t with_kernel_node(const cudaKernelNodeParams* node, const Use& use) {
  if (node == nullptr) return result_of(cudaErrorInvalidValue);
  const CUDA_KERNEL_NODE_PARAMS given{
      function_at(node->func), node->gridDim.x,  node->gridDim.y,      node->gridDim.z,    node->blockDim.x,
      node->blockDim.y,        node->blockDim.z, node->sharedMemBytes, node->kernelParams, node->extra};
  return in_context([&] { return use(&given); });
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name,readability-identifier-naming): they are
// CUDA's.
cudaError_t cudaGraphCreate(cudaGraph_t* graph, unsigned flags) {
  return pass_on(cuGraphCreate, graph, flags);
}
cudaError_t cudaGraphClone(cudaGraph_t* copy, cudaGraph_t graph) {
  return pass_on(cuGraphClone, copy, graph);
}
cudaError_t cudaGraphDestroy(cudaGraph_t graph) {
  return pass_on(cuGraphDestroy, graph);
}

cudaError_t cudaGraphAddKernelNode(cudaGraphNode_t* added, cudaGraph_t graph, const cudaGraphNode_t* after,
                                   std::size_t count, const cudaKernelNodeParams* kernel) {
  return with_kernel_node(
      kernel, [&](const auto* given) { return cuGraphAddKernelNode(added, graph, after, count, given); });
}

cudaError_t cudaGraphAddMemcpyNode(cudaGraphNode_t* added, cudaGraph_t graph, const cudaGraphNode_t* after,
                                   std::size_t count, const cudaMemcpy3DParms* copy) {
  if (copy == nullptr) return result_of(cudaErrorInvalidValue);
  const CUDA_MEMCPY3D box{
      .srcXInBytes = copy->srcPos.x,
      .srcY = copy->srcPos.y,
      .srcZ = copy->srcPos.z,
      .srcMemoryType = copy->srcArray != nullptr ? CU_MEMORYTYPE_ARRAY : CU_MEMORYTYPE_UNIFIED,
      .srcDevice = on_device(copy->srcPtr.ptr),
      .srcPitch = copy->srcPtr.pitch,
      .dstXInBytes = copy->dstPos.x,
      .dstY = copy->dstPos.y,
      .dstZ = copy->dstPos.z,
      .dstMemoryType = copy->dstArray != nullptr ? CU_MEMORYTYPE_ARRAY : CU_MEMORYTYPE_UNIFIED,
      .dstDevice = on_device(copy->dstPtr.ptr),
      .dstPitch = copy->dstPtr.pitch,
      .WidthInBytes = copy->extent.width,
      .Height = copy->extent.height,
      .Depth = copy->extent.depth};
  return pass_on(cuGraphAddMemcpyNode, added, graph, after, count, &box, nullptr);
}

cudaError_t cudaGraphAddMemcpyNode1D(cudaGraphNode_t* added, cudaGraph_t graph, const cudaGraphNode_t* after,
                                     std::size_t count, void* to, const void* from, std::size_t bytes,
                                     cudaMemcpyKind kind) {
  const cudaMemcpy3DParms copy{
      .srcPtr = {const_cast<void*>(from)}, .dstPtr = {to}, .extent = {bytes, 1, 1}, .kind = kind};
  return cudaGraphAddMemcpyNode(added, graph, after, count, &copy);
}

cudaError_t cudaGraphAddMemsetNode(cudaGraphNode_t* added, cudaGraph_t graph, const cudaGraphNode_t* after,
                                   std::size_t count, const cudaMemsetParams* fill) {
  return pass_on(cuGraphAddMemsetNode, added, graph, after, count, fill, nullptr);
}
cudaError_t cudaGraphAddHostNode(cudaGraphNode_t* added, cudaGraph_t graph, const cudaGraphNode_t* after,
                                 std::size_t count, const cudaHostNodeParams* host) {
  return pass_on(cuGraphAddHostNode, added, graph, after, count, host);
}
cudaError_t cudaGraphAddEmptyNode(cudaGraphNode_t* added, cudaGraph_t graph, const cudaGraphNode_t* after,
                                  std::size_t count) {
  return pass_on(cuGraphAddEmptyNode, added, graph, after, count);
}
cudaError_t cudaGraphAddChildGraphNode(cudaGraphNode_t* added, cudaGraph_t graph,
                                       const cudaGraphNode_t* after, std::size_t count, cudaGraph_t child) {
  return pass_on(cuGraphAddChildGraphNode, added, graph, after, count, child);
}
cudaError_t cudaGraphAddEventRecordNode(cudaGraphNode_t* added, cudaGraph_t graph,
                                        const cudaGraphNode_t* after, std::size_t count, cudaEvent_t event) {
  return pass_on(cuGraphAddEventRecordNode, added, graph, after, count, event);
}
cudaError_t cudaGraphAddEventWaitNode(cudaGraphNode_t* added, cudaGraph_t graph, const cudaGraphNode_t* after,
                                      std::size_t count, cudaEvent_t event) {
  return pass_on(cuGraphAddEventWaitNode, added, graph, after, count, event);
}

#if CUDART_VERSION >= 13000
cudaError_t cudaGraphAddDependencies(cudaGraph_t graph, const cudaGraphNode_t* from,
                                     const cudaGraphNode_t* to, const cudaGraphEdgeData* types,
                                     std::size_t count) {
  return pass_on(cuGraphAddDependencies, graph, from, to, types, count);
}
#else
cudaError_t cudaGraphAddDependencies(cudaGraph_t graph, const cudaGraphNode_t* from,
                                     const cudaGraphNode_t* to, std::size_t count) {
  return pass_on(cuGraphAddDependencies, graph, from, to, count);
}
#endif

cudaError_t cudaGraphGetNodes(cudaGraph_t graph, cudaGraphNode_t* listed, std::size_t* count) {
  return pass_on(cuGraphGetNodes, graph, listed, count);
}
cudaError_t cudaGraphGetRootNodes(cudaGraph_t graph, cudaGraphNode_t* listed, std::size_t* count) {
  return pass_on(cuGraphGetRootNodes, graph, listed, count);
}
cudaError_t cudaGraphNodeGetType(cudaGraphNode_t node, cudaGraphNodeType* type) {
  return pass_on(cuGraphNodeGetType, node, type);
}
cudaError_t cudaGraphChildGraphNodeGetGraph(cudaGraphNode_t node, cudaGraph_t* child) {
  return pass_on(cuGraphChildGraphNodeGetGraph, node, child);
}
cudaError_t cudaGraphHostNodeGetParams(cudaGraphNode_t node, cudaHostNodeParams* host) {
  return pass_on(cuGraphHostNodeGetParams, node, host);
}
cudaError_t cudaGraphHostNodeSetParams(cudaGraphNode_t node, const cudaHostNodeParams* host) {
  return pass_on(cuGraphHostNodeSetParams, node, host);
}
cudaError_t cudaGraphKernelNodeSetParams(cudaGraphNode_t node, const cudaKernelNodeParams* kernel) {
  return with_kernel_node(kernel, [&](const auto* given) { return cuGraphKernelNodeSetParams(node, given); });
}

cudaError_t cudaGraphInstantiate(cudaGraphExec_t* made, cudaGraph_t graph, unsigned long long flags) {
  return pass_on(cuGraphInstantiateWithFlags, made, graph, flags);
}
cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t* made, cudaGraph_t graph,
                                          unsigned long long flags) {
  return pass_on(cuGraphInstantiateWithFlags, made, graph, flags);
}
cudaError_t cudaGraphExecDestroy(cudaGraphExec_t executable) {
  return pass_on(cuGraphExecDestroy, executable);
}
cudaError_t cudaGraphExecUpdate(cudaGraphExec_t executable, cudaGraph_t graph,
                                cudaGraphExecUpdateResultInfo* outcome) {
  return pass_on(cuGraphExecUpdate, executable, graph, outcome);
}
cudaError_t cudaGraphExecKernelNodeSetParams(cudaGraphExec_t executable, cudaGraphNode_t node,
                                             const cudaKernelNodeParams* kernel) {
  return with_kernel_node(
      kernel, [&](const auto* given) { return cuGraphExecKernelNodeSetParams(executable, node, given); });
}
cudaError_t cudaGraphExecHostNodeSetParams(cudaGraphExec_t executable, cudaGraphNode_t node,
                                           const cudaHostNodeParams* host) {
  return pass_on(cuGraphExecHostNodeSetParams, executable, node, host);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name,readability-identifier-naming)
