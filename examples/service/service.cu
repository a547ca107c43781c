// A service whose frames borrow pinned buffers from a pool. A host function gives each buffer back, and a
// janitor thread trims the pool. It almost always runs to its end.
//
// Built with -DWITH_BUG, the janitor frees a buffer while it holds the pool's mutex. cudaFreeHost waits for
// all the GPU's work, and if that includes a host function that needs the mutex, neither can go on.

#include <cuda_runtime.h>

#include <chrono>
#include <cstdio>
#include <mutex>
#include <thread>
#include <vector>

using namespace std::chrono_literals;

constexpr int pixels = 1024;

__global__ void brighten(float* frame) {
  frame[threadIdx.x] += 1;
}

std::mutex pool_mutex;
std::vector<void*> pool;

void* borrow() {
  const std::lock_guard<std::mutex> lock(pool_mutex);
  void* buffer = pool.back();
  pool.pop_back();
  return buffer;
}

void CUDART_CB give_back(void* buffer) {
  const std::lock_guard<std::mutex> lock(pool_mutex);
  pool.push_back(buffer);
}

void trim() {
  std::unique_lock<std::mutex> lock(pool_mutex);
  void* spare = pool.back();
  pool.pop_back();
#ifndef WITH_BUG
  lock.unlock();
#endif
  cudaFreeHost(spare);
}

int main() {
  cudaStream_t stream = nullptr;
  float* frame = nullptr;
  cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
  cudaMalloc(&frame, pixels * sizeof(float));
  pool.resize(4);
  for (void*& buffer : pool) cudaMallocHost(&buffer, pixels * sizeof(float));

  std::thread janitor([] {
    std::this_thread::sleep_for(30ms);
    trim();
  });
  for (int count = 0; count < 4; ++count) {
    void* buffer = borrow();
    cudaMemcpyAsync(frame, buffer, pixels * sizeof(float), cudaMemcpyHostToDevice, stream);
    brighten<<<1, pixels, 0, stream>>>(frame);
    cudaLaunchHostFunc(stream, give_back, buffer);
    cudaStreamSynchronize(stream);
    std::this_thread::sleep_for(20ms);
  }
  janitor.join();
  const cudaError_t status = cudaGetLastError();
  std::puts(cudaGetErrorName(status));
  return status == cudaSuccess ? 0 : 1;
}
