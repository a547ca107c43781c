// Usage: gpu-races CASE [fixed]
//
// Races between threads and the GPU. Left alone, each runs to its end.

#include <atomic>
#include <mutex>

#include "support.cuh"

namespace {

std::mutex pool;

void give_back(void*) {
  const std::lock_guard<std::mutex> lock(pool);  // callback: lock
}

/// Runs a few frames, each with a callback, and calls `between` from another thread between two of them.
template <typename Between>
void serve_frames(Between between) {
  const cudaStream_t stream = new_stream();
  new_flag();
  std::thread server = start("server", [=] {
    for (int frame = 0; frame < 4; ++frame) {
      stage<<<1, 1, 0, stream>>>();
      CHECK(cudaLaunchHostFunc(stream, give_back, nullptr));
      CHECK(cudaStreamSynchronize(stream));
      sleep_ms(40);
    }
  });
  sleep_ms(60);
  between();
  server.join();
}

void callback_and_free(bool is_fixed) {
  void* spare = nullptr;
  CHECK(cudaMalloc(&spare, 1 << 20));
  serve_frames([=] {
    std::unique_lock<std::mutex> lock(pool);
    if (is_fixed) lock.unlock();
    CHECK(cudaFree(spare));  // callback: free
  });
}

/// The sync is of a stream that has no callback, so this cannot hang.
void other_stream(bool) {
  const cudaStream_t own = new_stream();
  serve_frames([=] {
    const std::lock_guard<std::mutex> lock(pool);
    CHECK(cudaStreamSynchronize(own));
  });
}

/// The first kernel waits for the second, so nothing that waits for the first may come between their
/// launches.
template <typename Intruder>
void launch_pairs(unsigned stream_flags, Intruder intrude) {
  int* flag = new_flag();
  const cudaStream_t waiting = new_stream(stream_flags);
  const cudaStream_t signalling = new_stream(stream_flags);
  std::thread other = start("janitor", [=] {
    sleep_ms(45);
    intrude();
  });
  for (int round = 1; round <= 3; ++round) {
    consume<<<1, 1, 0, waiting>>>(flag, round);
    publish<<<1, 1, 0, signalling>>>(flag, round);  // pair: second
    CHECK(cudaStreamSynchronize(waiting));
    sleep_ms(30);
  }
  other.join();
}

void free_between_launches(bool is_fixed) {
  void* spare = nullptr;
  CHECK(cudaMalloc(&spare, 1 << 20));
  launch_pairs(cudaStreamNonBlocking, [=] {
    if (!is_fixed) CHECK(cudaFree(spare));  // pair: free
  });
  if (is_fixed) CHECK(cudaFree(spare));
}

void legacy_between_launches(bool is_fixed) {
  launch_pairs(is_fixed ? cudaStreamNonBlocking : cudaStreamDefault, [] {
    stage<<<1, 1>>>();
    CHECK(cudaGetLastError());
  });
}

/// It takes for granted that a short kernel has ended after a sleep, and else waits for a signal that never
/// comes.
void slow_kernel(bool is_fixed) {
  const cudaStream_t stream = new_stream();
  new_flag();
  stage<<<1, 1, 0, stream>>>();  // slow: launch
  is_fixed ? static_cast<void>(cudaStreamSynchronize(stream)) : sleep_ms(50);
  pool.lock();
  if (cudaStreamQuery(stream) == cudaSuccess) pool.unlock();
  give_back(nullptr);
}

}  // namespace

int main(int count, char** arguments) {
  return run_case(count, arguments,
                  {{"callback-and-free", callback_and_free},
                   {"other-stream", other_stream},
                   {"free-between-launches", free_between_launches},
                   {"legacy-between-launches", legacy_between_launches},
                   {"slow-kernel", slow_kernel}});
}
