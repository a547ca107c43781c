// Usage: fake CASE. A program with hangs and warnings, for the stand-in.

#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cstdlib>
#include <iostream>
#include <map>
#include <mutex>
#include <thread>

#include "tests/watch/driver_programs/support.hpp"

namespace {

using namespace std::chrono_literals;

CUfunction consume;
CUfunction publish;
std::array<void*, 1> flag{static_cast<void*>(&stop_flag)};

CUstream consuming_stream() {
  CUstream side = nullptr;
  cuStreamCreate(&side, CU_STREAM_DEFAULT);
  cuLaunchKernel(consume, 1, 1, 1, 32, 1, 1, 0, side, flag.data(), nullptr);  // consume
  return side;
}

/// It clears when a file called `go` appears.
void stall() {
  consuming_stream();
  cuLaunchKernel(publish, 1, 1, 1, 32, 1, 1, 0, nullptr, nullptr, nullptr);  // publish
  std::cout << "launched\n" << std::flush;
  const std::jthread releaser([] {
    while (access("go", F_OK) != 0) std::this_thread::sleep_for(5ms);
    end_kernels();
  });
  cuStreamSynchronize(nullptr);
}

void callback() {
  static std::mutex results;
  const std::scoped_lock lock(results);
  cuLaunchHostFunc(nullptr, [](void*) { const std::scoped_lock inner(results); }, nullptr);
  cuStreamSynchronize(nullptr);
}

void launch_too_wide() {
  cuLaunchKernel(publish, 1, 1, 1, 2048, 1, 1, 0, nullptr, nullptr, nullptr);  // failed-launch
}

void warnings() {
  for (int round = 0; round < 3; ++round) launch_too_wide();
  CUdeviceptr memory = 0;
  cuMemAlloc(&memory, 1);
  const std::jthread worker([] {
    cuCtxSetCurrent(context);
    consuming_stream();
    std::this_thread::sleep_for(600ms);
    end_kernels();
  });
  while (cuStreamQuery(nullptr) == CUDA_SUCCESS) std::this_thread::sleep_for(5ms);
  cuMemFree(memory);  // implicit-sync
}

/// More threads than the trace has records, and a child that inherits the trace and the exit handler.
void churn() {
  for (int round = 0; round < 2500; ++round)
    std::thread([] {
      cuCtxSetCurrent(context);
      cuLaunchKernel(publish, 1, 1, 1, 32, 1, 1, 0, nullptr, nullptr, nullptr);
    }).join();
  if (fork() == 0) std::exit(0);  // NOLINT(concurrency-mt-unsafe)
  wait(nullptr);
  cuStreamSynchronize(nullptr);
}

void fault() {
  cuLaunchKernel(kernel("stray"), 1, 1, 1, 32, 1, 1, 0, nullptr, nullptr, nullptr);  // stray
}

void poll_after_fault() {
  fault();
  while (cuStreamQuery(nullptr) != CUDA_SUCCESS) std::this_thread::sleep_for(1ms);
}

/// One sync waits for several kernels, until a file called `go` appears.
void queue() {
  CUstream side = consuming_stream();
  cuLaunchKernel(consume, 1, 1, 1, 32, 1, 1, 0, side, flag.data(), nullptr);
  const std::jthread releaser([] {
    while (access("go", F_OK) != 0) std::this_thread::sleep_for(5ms);
    end_kernels();
  });
  cuStreamSynchronize(side);
}

/// A driver that has loaded a tool through this variable lets no debugger attach.
void show_tool() {
  const char* tool =
      std::getenv("CUDA_INJECTION64_PATH");  // NOLINT(concurrency-mt-unsafe): there is one thread.
  std::cout << (tool != nullptr ? tool : "no tool") << '\n';
}

void slow_call() {
  cuStreamSynchronize(nullptr);
  cuSlowFunction();
}

void crash() {
  consuming_stream();
  std::abort();
}

}  // namespace

int main(int count, char** arguments) {
  const std::map<std::string_view, void (*)()> cases{{"stall", stall},
                                                     {"callback", callback},
                                                     {"warnings", warnings},
                                                     {"churn", churn},
                                                     {"crash", crash},
                                                     {"fault", fault},
                                                     {"tool", show_tool},
                                                     {"poll-after-fault", poll_after_fault},
                                                     {"queue", queue},
                                                     {"sleep", [] { std::this_thread::sleep_for(60s); }},
                                                     {"failed-launch", launch_too_wide},
                                                     {"slow-call", slow_call},
                                                     {"slow-start", [] {}},
                                                     {"profiled", [] {}}};
  const auto chosen = cases.find(count > 1 ? arguments[1] : "");
  if (chosen == cases.end()) return 64;
  if (chosen->first == "profiled") take_cupti();
  if (chosen->first == "slow-start" && cuInit(0) == CUDA_SUCCESS) cuSlowFunction();
  start_cuda();
  consume = loaded_kernel("_Z7consumePi");
  publish = loaded_kernel("_Z7publishPi");
  chosen->second();
  std::cout << "done\n";
}
