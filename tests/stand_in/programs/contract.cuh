#pragma once

#include <cuda.h>

#include <cstring>
#include <vector>

#include "tests/watch/programs/support.cuh"

#if CUDART_VERSION < 13000
/// Older headers take a kernel here only as a plain pointer.
inline cudaError_t cudaLaunchCooperativeKernel(void (*kernel)(), int grid, int block, std::nullptr_t) {
  return cudaLaunchCooperativeKernel(reinterpret_cast<const void*>(kernel), grid, block, nullptr, 0, nullptr);
}
#endif

// Each case prints what CUDA answers. The transcript must be the same on the stand-in as on a GPU.

inline const char* answer_of(cudaError_t error) {
  return cudaGetErrorName(error);
}
inline const char* answer_of(CUresult error) {
  const char* name = "?";
  cuGetErrorName(error, &name);
  return name;
}

#define SAY(...) std::printf("%s: %s\n", #__VA_ARGS__, answer_of(__VA_ARGS__))
#define SHOW(...) std::printf("%s = %lld\n", #__VA_ARGS__, static_cast<long long>(__VA_ARGS__))
/// For the launch just before it.
#define LAUNCHED(what) std::printf("%s: %s\n", what, answer_of(cudaGetLastError()))

using Cases = std::vector<std::pair<const char*, void (*)()>>;

inline cudaEvent_t new_event(unsigned flags = 0) {
  cudaEvent_t event = nullptr;
  CHECK(cudaEventCreateWithFlags(&event, flags));
  return event;
}

inline int* on_device(int count = 64) {
  int* memory = nullptr;
  CHECK(cudaMalloc(&memory, count * sizeof(int)));
  CHECK(cudaMemset(memory, 0, count * sizeof(int)));
  CHECK(cudaDeviceSynchronize());
  return memory;
}

inline int read_back(const int* word) {
  int value = -1;
  CHECK(cudaMemcpy(&value, word, sizeof value, cudaMemcpyDeviceToHost));
  return value;
}

inline void CUDART_CB count_up(void* word) {
  ++*static_cast<int*>(word);
}

/// Whether a stream has no work left after a while.
inline cudaError_t settled(cudaStream_t stream) {
  sleep_ms(60);
  return cudaStreamQuery(stream);
}
