// Usage: cuda_stacks MODE. It prints its stack when the static runtime looks for the driver, so it needs no GPU.

#include <functional>
#include <string>
#include <thread>

#include "tests/symbols/programs/print_stack.hpp"

static bool has_started = false;
volatile int steps = 0;

extern "C" {
void* __wrap_dlopen(const char*, int) {
  if (has_started) print_stack_of_caller();
  steps = 1;
  return nullptr;
}
// With these, a launch gets as far as its kernel's stub before it needs the driver.
unsigned __wrap___cudaPushCallConfiguration() {
  return 0;
}
unsigned __wrap___cudaPopCallConfiguration() {
  return 0;
}
}

namespace kernels {
__global__ void nms(int) {}
}  // namespace kernels

__noinline__ void launch() {
  kernels::nms<<<1, 1>>>(0);  // launch
  steps = 2;
}

// When optimized, the thread's function jumps to the lambda, which jumps to CUDA. Neither leaves a frame.
__noinline__ void in_thread(std::function<void()> job) {
  std::thread([job] { job(); }).join();
}

__noinline__ void free_resident(void* memory) {
  in_thread([memory] { cudaFree(memory); });  // free
}

__noinline__ void sync_in_either(bool is_first) {
  if (is_first) in_thread([] { cudaStreamSynchronize(cudaStreamLegacy); });
  in_thread([] { cudaStreamSynchronize(cudaStreamPerThread); });
}

__noinline__ void reset_in_thread() {
  in_thread([] { cudaDeviceReset(); });
}

int main(int count, char** words) {
  has_started = true;
  const std::string mode = count > 1 ? words[1] : "";
  if (mode == "launch") launch();
  if (mode == "free") free_resident(nullptr);
  if (mode == "either") sync_in_either(count > 2);
  if (mode == "pointer") in_thread(cudaDeviceReset);
  if (mode == "reset") reset_in_thread();
}
