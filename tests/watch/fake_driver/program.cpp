// Usage: fake CASE. A program for the fake driver.

#include <sys/wait.h>
#include <unistd.h>

#include <cstdlib>
#include <iostream>
#include <map>
#include <mutex>
#include <thread>

#include "tests/watch/fake_driver/driver.hpp"

namespace {

using namespace std::chrono_literals;

constexpr const char* consume = "_Z7consumePi";
constexpr const char* publish = "_Z7publishPi";

CUfunction kernel(const char* name) {
  return reinterpret_cast<CUfunction>(const_cast<char*>(name));
}

CUstream consuming_stream() {
  CUstream side = nullptr;
  cuStreamCreate(&side, CU_STREAM_DEFAULT);
  cuLaunchKernel(kernel(consume), 1, 1, 1, 32, 1, 1, 0, side, nullptr, nullptr);  // consume
  return side;
}

/// It clears when a file called `go` appears.
void stall() {
  consuming_stream();
  cuLaunchKernel(kernel(publish), 1, 1, 1, 32, 1, 1, 0, nullptr, nullptr, nullptr);  // publish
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
  cuLaunchKernel(kernel(publish), 1, 1, 1, 2048, 1, 1, 0, nullptr, nullptr, nullptr);  // failed-launch
}

void warnings() {
  for (int round = 0; round < 3; ++round) launch_too_wide();
  const std::jthread worker([] {
    consuming_stream();
    std::this_thread::sleep_for(600ms);
    end_kernels();
  });
  while (cuStreamQuery(nullptr) == CUDA_SUCCESS) std::this_thread::sleep_for(5ms);
  cuMemFree(1);  // implicit-sync
}

/// More threads than the trace has records, and a child that inherits the trace and the exit handler.
void churn() {
  for (int round = 0; round < 2500; ++round)
    std::thread([] {
      cuLaunchKernel(kernel(publish), 1, 1, 1, 32, 1, 1, 0, nullptr, nullptr, nullptr);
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
  cuLaunchKernel(kernel(consume), 1, 1, 1, 32, 1, 1, 0, side, nullptr, nullptr);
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
                                                     {"profiled", [] {}}};
  const auto chosen = cases.find(count > 1 ? arguments[1] : "");
  if (chosen == cases.end()) return 64;
  if (chosen->first == "profiled") take_cupti();
  cuInit(0);
  chosen->second();
  std::cout << "done\n";
}
