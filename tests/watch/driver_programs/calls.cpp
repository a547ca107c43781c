// Usage: calls CASE. It links the driver. A case that ends with _exit leaves its trace as it was just
// then.

#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <iostream>
#include <map>
#include <thread>

#include "tests/watch/driver_programs/support.hpp"

namespace {

CUstream stream;

void launch(const char* name, unsigned block = 32) {
  cuLaunchKernel(kernel(name), 2, 3, 1, block, 1, 1, 64, stream, nullptr, nullptr);
}

void launches() {
  launch("first");
  launch("first");
  launch("first", 2048);
  cuFuncGetAttribute(nullptr, CU_FUNC_ATTRIBUTE_NUM_REGS, nullptr);
  std::cout << is_cupti_taken();
}

void loads() {
  loaded_kernel("early");
  launch("early");
  loaded_kernel("late");
  launch("late");
}

void future() {
  double sum = 0;
  cuFutureFunction(&sum, 1, 2, 4, 8, 16, 32, 64, 128, 0.5F, 0.25);
  std::cout << sum << std::flush;
  cuFutureFunction(nullptr, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0);
}

void call_in_callback() {
  cuLaunchHostFunc(
      stream, [](void*) { _exit(cuStreamSynchronize(stream) == CUDA_ERROR_NOT_PERMITTED ? 0 : 1); }, nullptr);
  pause();
}

std::atomic<bool> may_run;

/// It ends the process at a full stop.
void say(void* word) {
  while (!may_run) std::this_thread::yield();
  std::cout << static_cast<const char*>(word) << std::flush;
  if (*static_cast<const char*>(word) == '.') _exit(0);
}

/// A captured host function in a child graph, and then a host node, which is returned.
CUgraphNode make_graph(CUgraph& graph, const char* captured, const char* added) {
  CUgraph child = nullptr;
  cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL);
  cuLaunchHostFunc(stream, say, const_cast<char*>(captured));
  cuStreamEndCapture(stream, &child);
  CUgraphNode node = nullptr;
  const CUDA_HOST_NODE_PARAMS host{say, const_cast<char*>(added)};
  cuGraphCreate(&graph, 0);
  cuGraphAddChildGraphNode(&node, graph, nullptr, 0, child);
  auto* const earlier = node;
  cuGraphAddHostNode(&node, graph, &earlier, 1, &host);
  return node;
}

/// No node runs until the graph has been changed twice and destroyed. The last launch is in a second stream.
void graph() {
  CUgraph first = nullptr;
  CUgraph second = nullptr;
  auto* const node = make_graph(first, "a", "b");
  make_graph(second, "d", ".");
  CUgraphExec executable = nullptr;
  cuGraphInstantiateWithFlags(&executable, first, 0);
  cuGraphLaunch(executable, stream);
  CUDA_HOST_NODE_PARAMS host{};
  cuGraphHostNodeGetParams(node, &host);
  if (host.fn != say) _exit(1);
  host.userData = const_cast<char*>("c");
  cuGraphExecHostNodeSetParams(executable, node, &host);
  cuGraphLaunch(executable, stream);
  CUgraphExecUpdateResultInfo outcome{};
  cuGraphExecUpdate(executable, second, &outcome);
  cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING);
  cuGraphLaunch(executable, stream);
  cuGraphExecDestroy(executable);
  may_run = true;
  pause();
}

template <bool IsOtherThread>
void spoil_capture() {
  CUdeviceptr memory = 0;
  cuMemAlloc(&memory, 1);
  cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL);
  if (IsOtherThread) {
    std::thread(cuMemFree, memory).join();
  } else {
    cuMemFree(memory);
  }
  CUgraph graph = nullptr;
  cuStreamEndCapture(stream, &graph);
}

/// The first child only drops what it inherited.
void forks() {
  if (fork() == 0) _exit(cuModuleUnload(nullptr));
  wait(nullptr);
  if (fork() == 0) _exit(cuStreamSynchronize(stream));
  wait(nullptr);
  // This is the call at which the runtime gives up.
  if (cuCtxGetCurrent(&context) == CUDA_SUCCESS && fork() == 0) _exit(cuCtxGetCurrent(&context));
  wait(nullptr);
}

/// It queues nothing, since the driver's own threads would then keep the process alive.
void end_main_thread() {
  cuStreamQuery(stream);
  pthread_exit(nullptr);
}

}  // namespace

int main(int count, char** arguments) {
  const std::map<std::string_view, void (*)()> cases{{"launches", launches},
                                                     {"refused-cupti", launches},
                                                     {"loads", loads},
                                                     {"future", future},
                                                     {"call-in-callback", call_in_callback},
                                                     {"graph", graph},
                                                     {"spoil-capture", spoil_capture<true>},
                                                     {"spoil-own-capture", spoil_capture<false>},
                                                     {"forks", forks},
                                                     {"end-main-thread", end_main_thread}};
  const auto chosen = cases.find(count > 1 ? arguments[1] : "");
  if (chosen == cases.end()) return 64;
  if (chosen->first == "refused-cupti") refuse_cupti_callbacks();
  start_cuda();
  cuStreamCreate(&stream, CU_STREAM_DEFAULT);
  chosen->second();
}
