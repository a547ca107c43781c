// The functions that functions_test.cpp invokes. Nothing here is static, so that the two builds would clash.

#include <cstdlib>
#include <stdexcept>
#include <streamjam/function.hpp>
#include <string>
#include <vector>

using streamjam::Function;
using streamjam::FunctionCall;

std::vector<bool>& builds_seen();

__noinline__ inline bool is_per_thread_build() {
#ifdef CUDA_API_PER_THREAD_DEFAULT_STREAM
  return true;
#else
  return false;
#endif
}
bool (*volatile ask_build)() = is_per_thread_build;
const bool is_counted = (builds_seen().push_back(ask_build()), true);

// It has a static of its own, which the linker must not find twice.
std::string in_digits(unsigned number) {
  return std::to_string(number);
}

__device__ unsigned long long nanoseconds() {
  unsigned long long time;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(time));
  return time;
}

/// Ends once the flag has reached `target`, or after `limit` nanoseconds.
__global__ void wait_kernel(const volatile unsigned* flag, unsigned target, unsigned long long limit) {
  const auto end = nanoseconds() + limit;
  while ((flag == nullptr || *flag < target) && nanoseconds() < end) {
  }
}

__global__ void raise_kernel(unsigned* flag) {
  atomicAdd(flag, 1);
}

void load_kernels(const FunctionCall&) {
  cudaFuncAttributes attributes;
  cudaFuncGetAttributes(&attributes, wait_kernel);
  cudaFuncGetAttributes(&attributes, raise_kernel);
}

unsigned* flag(const FunctionCall& call) {
  return static_cast<unsigned*>(call.buffer("flag"));
}

void spin(cudaStream_t stream, unsigned long long microseconds) {
  wait_kernel<<<1, 32, 0, stream>>>(nullptr, 0, microseconds * 1000);
}

const Function registered[] = {
    {"wait", [](const FunctionCall& call) { wait_kernel<<<1, 1, 0, call.stream>>>(flag(call), 1, 8e9); },
     load_kernels},
    {"raise", [](const FunctionCall& call) { raise_kernel<<<1, 1, 0, call.stream>>>(flag(call)); },
     load_kernels},
    {"chain",
     [](const FunctionCall& call) {
       for (int link = 0; link < 5; ++link) spin(call.stream, 20);
     },
     load_kernels},
    {"busy", [](const FunctionCall& call) { spin(call.stream, 20'000); }, load_kernels},
    {"busy_in_stream_zero", [](const FunctionCall&) { spin(nullptr, 20'000); }, load_kernels},
    {"slow", [](const FunctionCall& call) { spin(call.stream, 1'200'000); }, load_kernels},
    {"free_memory",
     [](const FunctionCall&) {
       void* memory = nullptr;
       cudaMalloc(&memory, 1U << 22U);
       cudaFree(memory);
     }},
    {"tell_stream",
     [](const FunctionCall& call) {
       throw std::runtime_error(call.stream == cudaStreamPerThread ? "own" : "other");
     }},
    {"sync_stream", [](const FunctionCall& call) { cudaStreamSynchronize(call.stream); }},
    {"bad_launch", [](const FunctionCall& call) { raise_kernel<<<1, 4096, 0, call.stream>>>(nullptr); }},
    {"bad_buffer", [](const FunctionCall& call) { call.buffer("flog"); }},
    {"crash", [](const FunctionCall&) { std::abort(); }},
};
