#pragma once

#include <cuda_runtime.h>
#include <pthread.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <string>
#include <thread>

// Plain CUDA, as a user might write it. Nothing here comes from streamjam.

#define CHECK(call)                                                                   \
  if (const cudaError_t error = (call); error != cudaSuccess) {                       \
    std::fprintf(stderr, "%s:%d: %s\n", __FILE__, __LINE__, cudaGetErrorName(error)); \
    std::_Exit(70);                                                                   \
  }

__device__ inline unsigned long long nanoseconds() {
  unsigned long long now = 0;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
  return now;
}

/// It gives up after 15 s, so that no test can wedge a GPU.
__global__ void consume(const volatile int* flag, int target) {
  const auto start = nanoseconds();
  while (threadIdx.x == 0 && *flag < target && nanoseconds() - start < 15'000'000'000) __nanosleep(1000);
  __syncthreads();
}

__global__ void publish(volatile int* flag, int value) {
  *flag = value;
}

__global__ void stage() {}

__global__ void take(unsigned long long time) {
  const auto start = nanoseconds();
  while (nanoseconds() - start < time) {
  }
}

inline void sleep_ms(int time) {
  std::this_thread::sleep_for(std::chrono::milliseconds(time));
}

inline cudaStream_t new_stream(unsigned flags = cudaStreamNonBlocking) {
  cudaStream_t stream = nullptr;
  CHECK(cudaStreamCreateWithFlags(&stream, flags));
  return stream;
}

/// A flag at 0 that both sides see. The kernels above are loaded by then.
inline int* new_flag() {
  int* flag = nullptr;
  CHECK(cudaMallocHost(&flag, sizeof(int)));
  publish<<<1, 1>>>(flag, 0);
  consume<<<1, 1>>>(flag, 0);
  stage<<<1, 1>>>();
  take<<<1, 1>>>(0);
  CHECK(cudaDeviceSynchronize());
  return flag;
}

template <typename Body>
std::thread start(const char* name, Body body) {
  return std::thread([=] {
    pthread_setname_np(pthread_self(), name);
    body();
  });
}

/// Runs the case that the first argument names. A second argument asks for its fixed twin.
inline int run_case(int count, char** arguments, const std::map<std::string, void (*)(bool)>& cases) {
  if (count < 2 || cases.count(arguments[1]) == 0) return 64;
  cases.at(arguments[1])(count > 2);
  std::puts("done");
  return 0;
}
