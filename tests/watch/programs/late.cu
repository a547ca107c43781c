// Usage: late CASE [fixed]. In each case kernels start late for one reason, and the twin removes that reason.
// The time of the work goes to standard error.

#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <mutex>
#include <vector>

#include "support.cuh"

namespace {

using Clock = std::chrono::steady_clock;
constexpr unsigned long long microsecond = 1000;

__global__ void rare_step() {}

__global__ void write_late(int* value, int written) {
  const auto start = nanoseconds();
  while (nanoseconds() - start < 1500 * microsecond) {
  }
  *value = written;
}

__global__ void add_to(int* sum, const int* value) {
  *sum += *value;
}

void warm_up() {
  take<<<1, 32>>>(0);
  stage<<<1, 32>>>();
  CHECK(cudaDeviceSynchronize());
  sleep_ms(10);
}

template <typename Body>
void timed(Body body) {
  warm_up();
  const auto start = Clock::now();
  body();
  CHECK(cudaDeviceSynchronize());
  std::fprintf(stderr, "%.2f ms\n", std::chrono::duration<double, std::milli>(Clock::now() - start).count());
}

template <typename Body>
void time_threads(int count, Body body) {
  timed([&] {
    std::vector<std::thread> threads;
    for (int number = 0; number < count; ++number) threads.push_back(start("worker", [=] { body(number); }));
    for (auto& thread : threads) thread.join();
  });
}

std::vector<cudaStream_t> new_streams(int count, unsigned flags = cudaStreamNonBlocking) {
  std::vector<cudaStream_t> streams;
  for (int number = 0; number < count; ++number) streams.push_back(new_stream(flags));
  return streams;
}

char* on_device(size_t bytes) {
  char* memory = nullptr;
  CHECK(cudaMalloc(&memory, bytes));
  return memory;
}

char* pinned(size_t bytes) {
  char* memory = nullptr;
  CHECK(cudaMallocHost(&memory, bytes));
  return memory;
}

void spin(std::chrono::microseconds time) {
  for (const auto end = Clock::now() + time; Clock::now() < end;) {
  }
}

void stream_zero(bool fixed) {
  time_threads(4, [=](int) {
    const cudaStream_t stream = fixed ? cudaStreamPerThread : nullptr;
    for (int round = 0; round < 40; ++round) take<<<1, 32, 0, stream>>>(500 * microsecond);  // stream-zero
    CHECK(cudaStreamSynchronize(stream));
  });
}

void shared_stream(bool fixed) {
  const auto streams = new_streams(4);
  time_threads(4, [&](int number) {
    const cudaStream_t stream = streams[fixed ? number : 0];
    for (int round = 0; round < 40; ++round) {
      take<<<1, 32, 0, stream>>>(500 * microsecond);  // shared-stream
      CHECK(cudaStreamSynchronize(stream));
    }
  });
}

/// A small launch with no stream stands between the kernels of blocking streams.
void stray_launch(bool fixed) {
  const auto streams = new_streams(4, fixed ? cudaStreamNonBlocking : cudaStreamDefault);
  timed([&] {
    for (int round = 0; round < 80; ++round) {
      take<<<1, 32, 0, streams[round % 4]>>>(1000 * microsecond);
      stage<<<1, 32>>>();  // stray-launch
    }
  });
}

void many_streams(bool fixed) {
  if (fixed) setenv("CUDA_DEVICE_MAX_CONNECTIONS", "32", 1);
  constexpr size_t bytes = 65536;
  const auto streams = new_streams(32);
  char* const host = pinned(bytes);
  char* const device = on_device(bytes);
  timed([&] {
    for (const cudaStream_t stream : streams) {
      CHECK(cudaMemcpyAsync(device, host, bytes, cudaMemcpyHostToDevice, stream));
      take<<<1, 32, 0, stream>>>(10'000 * microsecond);  // many-streams
      stage<<<1, 32, 0, stream>>>();
      CHECK(cudaMemcpyAsync(host, device, bytes, cudaMemcpyDeviceToHost, stream));
    }
  });
}

void too_short(bool fixed) {
  const auto streams = new_streams(4);
  timed([&] {
    for (int round = 0; round < 400; ++round) {
      take<<<320, 32, 0, streams[round % 4]>>>(5 * microsecond);  // too-short
      if (!fixed) spin(std::chrono::microseconds(30));
    }
  });
}

void too_wide(bool fixed) {
  const auto streams = new_streams(4);
  timed([&] {
    for (int round = 0; round < 200; ++round)
      take<<<fixed ? 320 : 4224, 32, 0, streams[round % 4]>>>(200 * microsecond);  // too-wide
  });
}

/// The twin uses one stream, and is no slower.
void large_kernels(bool fixed) {
  const auto streams = new_streams(5);
  time_threads(5, [&](int number) {
    for (int round = 0; round < 5; ++round)
      take<<<2640, 1024, 0, streams[fixed ? 0 : number]>>>(200 * microsecond);  // large-kernels
  });
}

void many_kernels(bool /*fixed*/) {
  const auto streams = new_streams(200);
  timed([&] {
    for (const cudaStream_t stream : streams)
      take<<<1, 32, 0, stream>>>(20'000 * microsecond);  // many-kernels
  });
}

void run_chains() {
  const cudaStream_t stream = new_stream();
  for (int round = 0; round < 20; ++round) {
    for (int step = 0; step < 10; ++step) take<<<1, 32, 0, stream>>>(100 * microsecond);  // processes
    CHECK(cudaStreamSynchronize(stream));
  }
}

void processes(bool fixed) {
  if (fixed) return time_threads(4, [](int) { run_chains(); });
  auto* const ready = static_cast<std::atomic<int>*>(
      mmap(nullptr, sizeof(int), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0));
  for (int number = 0; number < 4; ++number) {
    if (fork() != 0) continue;
    alarm(30);
    warm_up();
    for (++*ready; *ready < 4;) std::this_thread::yield();
    timed(run_chains);
    for (++*ready; *ready < 8;) std::this_thread::yield();
    std::exit(0);
  }
  while (wait(nullptr) > 0) {
  }
}

/// Three workers launch and sync. Meanwhile a fourth thread does `disturb` behind a long kernel of its own.
template <typename Disturb>
void beside_workers(Disturb disturb) {
  const auto streams = new_streams(4);
  time_threads(4, [&](int number) {
    for (int round = 0; round < (number == 0 ? 10 : 200); ++round) {
      take<<<1, 32, 0, streams[number]>>>((number == 0 ? 4000 : 200) * microsecond);
      if (number == 0) disturb(round);
      CHECK(cudaStreamSynchronize(streams[number]));
    }
  });
}

void free_in_loop(bool fixed) {
  std::vector<char*> scratch;
  for (int round = 0; round < 10; ++round) scratch.push_back(on_device(1024));
  beside_workers([&](int round) {
    if (!fixed) CHECK(cudaFree(scratch[round]));  // free
  });
}

void first_launch(bool fixed) {
  if (fixed) setenv("CUDA_MODULE_LOADING", "EAGER", 1);
  const auto streams = new_streams(4);
  time_threads(4, [&](int number) {
    if (number == 0) take<<<1, 32, 0, streams[0]>>>(40'000 * microsecond);
    for (int round = 0; round < 200 && number != 0; ++round) {
      if (number == 1 && round == 30) rare_step<<<1, 32, 0, streams[1]>>>();  // first-launch
      take<<<1, 32, 0, streams[number]>>>(200 * microsecond);
      CHECK(cudaStreamSynchronize(streams[number]));
    }
  });
}

void pageable_copy(bool fixed) {
  constexpr size_t bytes = 4096;
  const auto streams = new_streams(4);
  std::vector<char> pageable(bytes);
  char* const host = fixed ? pinned(bytes) : pageable.data();
  char* const device = on_device(bytes);
  timed([&] {
    for (int round = 0; round < 80; ++round) {
      take<<<1, 32, 0, streams[round % 4]>>>(500 * microsecond);
      cudaMemcpyAsync(host, device, bytes, cudaMemcpyDeviceToHost, streams[round % 4]);  // pageable-copy
    }
  });
}

void callback(bool fixed) {
  const auto streams = new_streams(4);
  const cudaHostFn_t finish_frame = [](void*) { spin(std::chrono::microseconds(200)); };
  time_threads(4, [&](int number) {
    for (int round = 0; round < 50; ++round) {
      take<<<1, 32, 0, streams[number]>>>(100 * microsecond);
      if (!fixed) CHECK(cudaLaunchHostFunc(streams[number], finish_frame, nullptr));  // callback
      CHECK(cudaStreamSynchronize(streams[number]));
      if (fixed) finish_frame(nullptr);
    }
  });
}

void one_lock(bool fixed) {
  static std::mutex gpu;
  const auto streams = new_streams(4);
  time_threads(4, [&](int number) {
    for (int round = 0; round < 40; ++round) {
      std::unique_lock lock(gpu);  // lock
      take<<<1, 32, 0, streams[number]>>>(500 * microsecond);
      if (fixed) lock.unlock();
      CHECK(cudaStreamSynchronize(streams[number]));
    }
  });
}

/// Only the legacy stream orders each write before the read that follows it.
void relies_on_legacy(bool /*fixed*/) {
  const auto streams = new_streams(1, cudaStreamDefault);
  auto* const cells = reinterpret_cast<int*>(pinned(2 * sizeof(int)));
  cells[0] = cells[1] = 0;
  timed([&] {
    for (int round = 1; round <= 40; ++round) {
      write_late<<<1, 1, 0, streams[0]>>>(&cells[0], round);
      add_to<<<1, 1>>>(&cells[1], &cells[0]);  // relies-on-legacy
      take<<<1, 32>>>(500 * microsecond);
    }
  });
  std::printf("sum %d\n", cells[1]);
}

void server(bool /*fixed*/) {
  alarm(30);
  time_threads(4, [](int) {
    for (;;) {
      take<<<1, 32>>>(500 * microsecond);  // server
      CHECK(cudaStreamSynchronize(nullptr));
    }
  });
}

}  // namespace

int main(int count, char** arguments) {
  return run_case(count, arguments,
                  {{"stream-zero", stream_zero},
                   {"shared-stream", shared_stream},
                   {"stray-launch", stray_launch},
                   {"many-streams", many_streams},
                   {"too-short", too_short},
                   {"too-wide", too_wide},
                   {"large-kernels", large_kernels},
                   {"many-kernels", many_kernels},
                   {"processes", processes},
                   {"free", free_in_loop},
                   {"first-launch", first_launch},
                   {"pageable-copy", pageable_copy},
                   {"callback", callback},
                   {"lock", one_lock},
                   {"relies-on-legacy", relies_on_legacy},
                   {"server", server}});
}
