#pragma once

#include <functional>

#include "contract.cuh"

inline int status_of(cudaStream_t stream) {
  cudaStreamCaptureStatus status{};
  const cudaError_t error = cudaStreamIsCapturing(stream, &status);
  return error != cudaSuccess ? static_cast<int>(error) : status;
}

inline std::size_t nodes_in(cudaGraph_t graph) {
  std::size_t count = 0;
  CHECK(cudaGraphGetNodes(graph, nullptr, &count));
  return count;
}

inline void captures() {
  int* flag = new_flag();
  int* memory = on_device();
  cudaStream_t first = new_stream();
  cudaStream_t second = new_stream();
  cudaEvent_t event = new_event();
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t runnable = nullptr;
  int calls = 0;
  SAY(cudaStreamBeginCapture(cudaStreamLegacy, cudaStreamCaptureModeGlobal));
  SAY(cudaStreamEndCapture(first, &graph));
  SAY(cudaStreamBeginCapture(first, cudaStreamCaptureModeGlobal));
  SAY(cudaStreamBeginCapture(first, cudaStreamCaptureModeGlobal));
  SHOW(status_of(first));
  SAY(cudaMemsetAsync(memory, 1, 1, first));
  SAY(cudaEventRecord(event, first));
  SAY(cudaStreamWaitEvent(second, event));
  SHOW(status_of(second));
  // Each branch needs the other to run.
  consume<<<1, 1, 0, first>>>(flag, 1);
  publish<<<1, 1, 0, second>>>(flag, 1);
  SAY(cudaLaunchHostFunc(second, count_up, &calls));
  SAY(cudaEventRecord(event, second));
  SAY(cudaStreamWaitEvent(first, event));
  void* scratch = nullptr;
  SAY(cudaMallocAsync(&scratch, 16, first));
  SAY(cudaMemcpyAsync(scratch, memory, 4, cudaMemcpyDeviceToDevice, first));
  SAY(cudaMemcpyAsync(memory + 1, scratch, 4, cudaMemcpyDeviceToDevice, first));
  SAY(cudaFreeAsync(scratch, first));
  SAY(cudaStreamEndCapture(first, &graph));
  SHOW(status_of(second));
  SHOW(nodes_in(graph));
  SHOW(calls + *flag);
  SAY(cudaEventQuery(event));
  SAY(cudaEventSynchronize(event));
  SAY(cudaStreamWaitEvent(second, event));
  SAY(cudaGraphInstantiate(&runnable, graph));
  SAY(cudaGraphDestroy(graph));
  SAY(cudaGraphLaunch(runnable, first));
  SAY(cudaGraphLaunch(runnable, second));
  SAY(cudaGraphExecDestroy(runnable));
  SAY(cudaDeviceSynchronize());
  SHOW(calls);
  SHOW(read_back(memory + 1));
  SAY(cudaGraphLaunch(nullptr, first));
  SAY(cudaGraphDestroy(nullptr));
  SAY(cudaGraphExecDestroy(nullptr));
}

/// Makes each call during a capture of its own, and tells how the call and the capture ended.
inline void calls_in_captures(cudaStreamCaptureMode mode, bool is_other_thread) {
  int* pinned = new_flag();
  int* memory = on_device();
  cudaStream_t stream = new_stream(cudaStreamDefault);
  cudaStream_t other = new_stream();
  cudaEvent_t old = new_event();
  cudaEvent_t captured = new_event();
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t runnable = nullptr;
  void* spare = nullptr;
  void* made = nullptr;
  std::size_t size = 0;
  CHECK(cudaEventRecord(old, other));
  CHECK(cudaGraphCreate(&graph, 0));
  CHECK(cudaGraphInstantiate(&runnable, graph));
#define CALL(...) {#__VA_ARGS__, [&] { return __VA_ARGS__; }}
  const std::vector<std::pair<const char*, std::function<cudaError_t()>>> calls{
      CALL(cudaMalloc(&made, 16)),
      CALL(cudaMallocHost(&made, 16)),
      CALL(cudaFree(spare)),
      CALL(cudaFree(nullptr)),
      CALL(cudaMallocAsync(&made, 16, other)),
      CALL(cudaMemGetInfo(&size, &size)),
      CALL(cudaDeviceSynchronize()),
      CALL(cudaStreamSynchronize(stream)),
      CALL(cudaStreamQuery(stream)),
      CALL(cudaStreamSynchronize(other)),
      CALL(cudaStreamQuery(other)),
      CALL(cudaStreamSynchronize(cudaStreamLegacy)),
      CALL(cudaEventQuery(old)),
      CALL(cudaEventSynchronize(old)),
      CALL(cudaEventQuery(captured)),
      CALL(cudaEventSynchronize(captured)),
      CALL(cudaStreamWaitEvent(stream, old)),
      CALL(cudaStreamWaitEvent(cudaStreamLegacy, captured)),
      CALL(cudaMemsetAsync(memory, 0, 4, other)),
      CALL(cudaMemsetAsync(memory, 0, 4, cudaStreamLegacy)),
      CALL(cudaMemcpy(memory, pinned, 4, cudaMemcpyDefault)),
      CALL(cudaMemcpyAsync(&size, memory, 4, cudaMemcpyDefault, other)),
      CALL(cudaMemcpyAsync(&size, memory, 4, cudaMemcpyDefault, stream)),
      CALL(cudaStreamAddCallback(
          stream, [](cudaStream_t, cudaError_t, void*) {}, nullptr, 0)),
      CALL(cudaGraphLaunch(runnable, stream)),
      CALL(cudaStreamDestroy(new_stream())),
      CALL(static_cast<cudaError_t>(status_of(cudaStreamLegacy)))};
#undef CALL
  for (const auto& call : calls) {
    spare = on_device();
    CHECK(cudaStreamBeginCapture(stream, mode));
    stage<<<1, 1, 0, stream>>>();
    CHECK(cudaEventRecord(captured, stream));
    cudaError_t error = cudaSuccess;
    const auto make = [&] { error = call.second(); };
    is_other_thread ? start("other", make).join() : make();
    std::printf("%s: %s, then %s\n", call.first, answer_of(error),
                answer_of(cudaStreamEndCapture(stream, &graph)));
  }
}

inline void broken_captures() {
  new_flag();
  cudaStream_t first = new_stream();
  cudaStream_t second = new_stream();
  cudaEvent_t event = new_event();
  cudaGraph_t graph = nullptr;
  const auto fork_second = [&](const char* title) {
    std::puts(title);
    cudaGetLastError();
    SAY(cudaStreamBeginCapture(first, cudaStreamCaptureModeThreadLocal));
    stage<<<1, 1, 0, first>>>();
    cudaEventRecord(event, first);
    cudaStreamWaitEvent(second, event);
  };
  fork_second("a branch with no work");
  SAY(cudaStreamEndCapture(first, &graph));
  fork_second("a branch that is not joined");
  stage<<<1, 1, 0, second>>>();
  SAY(cudaStreamEndCapture(first, &graph));
  SHOW(status_of(first) + status_of(second));
  fork_second("an end in the wrong stream");
  SAY(cudaStreamEndCapture(second, &graph));
  SHOW(status_of(first));
  SAY(cudaStreamEndCapture(first, &graph));
  fork_second("work after a capture was spoiled");
  SAY(cudaStreamQuery(first));
  SHOW(status_of(second));
  cudaGetLastError();
  stage<<<1, 1, 0, second>>>();
  LAUNCHED("a launch");
  SAY(cudaEventRecord(event, first));
  SAY(cudaStreamSynchronize(first));
  SAY(cudaStreamEndCapture(first, &graph));
  SHOW(graph == nullptr);
  std::puts("two captures that meet");
  SAY(cudaStreamBeginCapture(first, cudaStreamCaptureModeRelaxed));
  SAY(cudaStreamBeginCapture(second, cudaStreamCaptureModeRelaxed));
  SAY(cudaEventRecord(event, first));
  SAY(cudaStreamWaitEvent(second, event));
  SAY(cudaStreamEndCapture(first, &graph));
  SAY(cudaStreamEndCapture(second, &graph));
  fork_second("an end in the wrong thread");
  start("other", [&] { SAY(cudaStreamEndCapture(first, &graph)); }).join();
  SHOW(status_of(first));
  SAY(cudaStreamEndCapture(first, &graph));
}

inline void built_graphs() {
  int* flag = new_flag();
  int* memory = on_device();
  cudaStream_t stream = new_stream();
  cudaEvent_t event = new_event();
  int value = 5;
  int calls = 0;
  void* arguments[]{&flag, &value};
  const cudaKernelNodeParams kernel{reinterpret_cast<void*>(publish), 1, 1, 0, arguments};
  const cudaHostNodeParams host{count_up, &calls};
  const cudaMemsetParams fill{memory + 1, 0, 9, 4, 2, 1};
  cudaGraph_t inner = nullptr;
  cudaGraph_t graph = nullptr;
  cudaGraph_t copy = nullptr;
  cudaGraphNode_t nodes[6]{};
  cudaGraphExec_t runnable = nullptr;
  SAY(cudaGraphCreate(&graph, 1));
  SAY(cudaGraphCreate(&graph, 0));
  SAY(cudaGraphCreate(&inner, 0));
  SAY(cudaGraphAddHostNode(&nodes[5], inner, nullptr, 0, &host));
  SAY(cudaGraphAddEmptyNode(&nodes[0], graph, &nodes[5], 1));
  SAY(cudaGraphAddKernelNode(&nodes[0], graph, nullptr, 0, &kernel));
  SAY(cudaGraphAddMemcpyNode1D(&nodes[1], graph, &nodes[0], 1, memory, flag, 4, cudaMemcpyDefault));
  SAY(cudaGraphAddMemsetNode(&nodes[2], graph, nullptr, 0, &fill));
  SAY(cudaGraphAddChildGraphNode(&nodes[3], graph, &nodes[1], 2, inner));
  SAY(cudaGraphAddEventRecordNode(&nodes[4], graph, &nodes[3], 1, event));
  std::size_t roots = 0;
  cudaGraphNodeType type{};
  SAY(cudaGraphGetRootNodes(graph, nullptr, &roots));
  SHOW(roots);
  SAY(cudaGraphNodeGetType(nodes[3], &type));
  SHOW(type);
  SAY(cudaGraphInstantiate(&runnable, graph));
  value = 6;
  SAY(cudaGraphUpload(runnable, stream));
  take<<<1, 1, 0, stream>>>(20'000'000);
  SAY(cudaGraphLaunch(runnable, stream));
  SAY(cudaEventSynchronize(event));
  SHOW(calls);
  SHOW(read_back(memory) + read_back(memory + 2));
  SAY(cudaGraphExecKernelNodeSetParams(runnable, nodes[1], &kernel));
  SAY(cudaGraphExecKernelNodeSetParams(runnable, nodes[0], &kernel));
  SAY(cudaGraphLaunch(runnable, stream));
  SAY(cudaStreamSynchronize(stream));
  SHOW(*flag);
  cudaGraphExecUpdateResultInfo outcome{};
  SAY(cudaGraphExecUpdate(runnable, inner, &outcome));
  SHOW(outcome.result);
  SAY(cudaGraphClone(&copy, graph));
  SAY(cudaGraphExecUpdate(runnable, copy, &outcome));
  SAY(cudaGraphLaunch(runnable, stream));
  SAY(cudaStreamSynchronize(stream));
  SHOW(*flag);
}
