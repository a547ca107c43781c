// Programs for what only the stand-in has: several GPUs, descriptions of kernels, and calls that it lacks.

#include <dlfcn.h>
#include <sys/resource.h>

#include <condition_variable>
#include <mutex>

#include "tests/watch/programs/support.cuh"

__device__ unsigned arrivals;

struct Job {
  float weight;
  short target;
  int* flag;
};

namespace pipeline {

template <typename Value>
__global__ void finish(Job /*job*/, Value /*unused*/) {}

}  // namespace pipeline

extern "C" __global__ void plain(int /*value*/, int* /*word*/) {}

namespace {

std::mutex results;

void take_results(void*) {
  const std::scoped_lock lock(results);
}

/// A stream on a GPU, which is then the current one. The kernels are loaded there.
cudaStream_t stream_on(int device) {
  CHECK(cudaSetDevice(device));
  new_flag();
  return new_stream();
}

void order(cudaStream_t first, int second_device, cudaStream_t second) {
  cudaEvent_t event = nullptr;
  CHECK(cudaEventCreate(&event));
  CHECK(cudaEventRecord(event, first));
  CHECK(cudaSetDevice(second_device));
  CHECK(cudaStreamWaitEvent(second, event));
}

void event_of_another_gpu(bool is_fixed) {
  cudaStream_t second = stream_on(1);
  cudaStream_t first = stream_on(0);
  int* flag = new_flag();
  consume<<<1, 1, 0, first>>>(flag, is_fixed ? 0 : 1);
  order(first, 1, second);
  stage<<<1, 1, 0, second>>>();
  CHECK(cudaStreamSynchronize(second));
}

void callback_on_another_gpu(bool is_fixed) {
  cudaStream_t second = stream_on(1);
  cudaStream_t first = stream_on(0);
  std::unique_lock<std::mutex> lock(results);
  CHECK(cudaLaunchHostFunc(first, take_results, nullptr));
  order(first, 1, second);
  if (is_fixed) lock.unlock();
  CHECK(cudaStreamSynchronize(second));
}

void blocked_on_each_gpu(bool /*is_fixed*/) {
  const auto block_on = [](int device) {
    cudaStream_t stream = stream_on(device);
    consume<<<1, 1, 0, stream>>>(new_flag(), 1);
    CHECK(cudaStreamSynchronize(stream));
  };
  auto other = start("other", [&] { block_on(1); });
  block_on(0);
  other.join();
}

/// The free waits for a slow kernel on its own GPU. Unless it is fixed, the callback is on that GPU too.
void free_on_another_gpu(bool is_fixed) {
  cudaStream_t second = stream_on(1);
  void* memory = nullptr;
  CHECK(cudaMalloc(&memory, 1024));
  take<<<1, 1, 0, second>>>(800'000'000);
  cudaStream_t first = stream_on(0);
  {
    const std::scoped_lock lock(results);
    CHECK(cudaLaunchHostFunc(is_fixed ? first : second, take_results, nullptr));
    CHECK(cudaFree(memory));
  }
  CHECK(cudaDeviceSynchronize());
}

/// It polls under the lock that the callback needs, and gives up after a second.
void gives_up_polling(bool /*is_fixed*/) {
  cudaStream_t stream = stream_on(0);
  std::unique_lock<std::mutex> lock(results);
  CHECK(cudaLaunchHostFunc(stream, take_results, nullptr));
  for (int poll = 0; poll < 1000 && cudaStreamQuery(stream) == cudaErrorNotReady; ++poll) sleep_ms(1);
  lock.unlock();
  CHECK(cudaStreamSynchronize(stream));
}

/// It syncs under the callback's lock, but only once the callback has said that it is done.
void waits_then_syncs(bool /*is_fixed*/) {
  static std::condition_variable changed;
  static bool is_done = false;
  cudaStream_t stream = stream_on(0);
  std::unique_lock<std::mutex> lock(results);
  const auto finish = [](void*) {
    const std::scoped_lock inner(results);
    is_done = true;
    changed.notify_all();
  };
  CHECK(cudaLaunchHostFunc(stream, finish, nullptr));
  changed.wait(lock, [] { return is_done; });
  CHECK(cudaStreamSynchronize(stream));
}

void resets_under_lock(bool /*is_fixed*/) {
  cudaStream_t stream = stream_on(0);
  const std::scoped_lock lock(results);
  CHECK(cudaLaunchHostFunc(stream, take_results, nullptr));
  CHECK(cudaDeviceReset());
}

/// The kernel that would end the wait is loaded, but has never been launched.
void first_launch_behind_free(bool /*is_fixed*/) {
  cudaFuncAttributes attributes{};
  CHECK(cudaFuncGetAttributes(&attributes, publish));
  int* flag = nullptr;
  void* spare = nullptr;
  CHECK(cudaMalloc(&flag, sizeof(int)));
  CHECK(cudaMemset(flag, 0, sizeof(int)));
  CHECK(cudaMalloc(&spare, 1024));
  cudaStream_t other = new_stream();
  consume<<<1, 1, 0, new_stream()>>>(flag, 1);
  auto cleaner = start("cleaner", [=] { CHECK(cudaFree(spare)); });
  sleep_ms(300);
  publish<<<1, 1, 0, other>>>(flag, 1);
  cleaner.join();
}

/// It prints what its kernels have written.
void described(bool /*is_fixed*/) {
  int* flag = new_flag();
  unsigned count = 0;
  pipeline::finish<<<1, 1>>>(Job{0.5F, -7, flag}, 1.0);
  CHECK(cudaDeviceSynchronize());
  std::printf("%d ", *flag);
  for (int launch = 0; launch < 3; ++launch) plain<<<1, 1>>>(5, flag);
  CHECK(cudaMemcpyFromSymbol(&count, arrivals, sizeof count));
  std::printf("%d %u\n", *flag, count);
}

void needs_a_result(bool /*is_fixed*/) {
  int* flag = new_flag();
  publish<<<1, 1>>>(flag, 1);
  CHECK(cudaDeviceSynchronize());
  if (*flag != 1) std::exit(1);
}

/// It takes no notice of the error.
void not_modelled(bool /*is_fixed*/) {
  cudaIpcMemHandle_t handle{};
  cudaIpcGetMemHandle(&handle, new_flag());
}

void loads_a_library(bool /*is_fixed*/) {
  dlopen("./libcudnn.so.9", RTLD_NOW);
  new_flag();
}

/// It prints a kernel's time in milliseconds. The kernel is queued behind another, so the host's pace does
/// not count.
void timed(bool /*is_fixed*/) {
  cudaEvent_t events[2]{};
  for (cudaEvent_t& event : events) CHECK(cudaEventCreate(&event));
  volatile int* flag = new_flag();
  consume<<<1, 1>>>(flag, 1);
  CHECK(cudaEventRecord(events[0]));
  stage<<<1, 1>>>();
  CHECK(cudaEventRecord(events[1]));
  *flag = 1;
  float time = 0;
  CHECK(cudaEventSynchronize(events[1]));
  CHECK(cudaEventElapsedTime(&time, events[0], events[1]));
  std::printf("%.0f\n", time);
}

/// It prints the launches a second, and by how many KiB its memory has grown after the first tenth of them.
void many_launches(bool /*is_fixed*/) {
  constexpr int launches = 1'000'000;
  cudaStream_t stream = stream_on(0);
  rusage early{};
  rusage late{};
  const auto began = std::chrono::steady_clock::now();
  for (int launch = 0; launch < launches; ++launch) {
    stage<<<1024, 256, 0, stream>>>();
    if (launch == launches / 10) getrusage(RUSAGE_SELF, &early);
  }
  CHECK(cudaStreamSynchronize(stream));
  const std::chrono::duration<double> time = std::chrono::steady_clock::now() - began;
  getrusage(RUSAGE_SELF, &late);
  std::printf("%.0f %ld\n", launches / time.count(), late.ru_maxrss - early.ru_maxrss);
}

}  // namespace

int main(int count, char** arguments) {
  return run_case(count, arguments,
                  {{"event-of-another-gpu", event_of_another_gpu},
                   {"callback-on-another-gpu", callback_on_another_gpu},
                   {"blocked-on-each-gpu", blocked_on_each_gpu},
                   {"free-on-another-gpu", free_on_another_gpu},
                   {"gives-up-polling", gives_up_polling},
                   {"waits-then-syncs", waits_then_syncs},
                   {"resets-under-lock", resets_under_lock},
                   {"first-launch-behind-free", first_launch_behind_free},
                   {"described", described},
                   {"needs-a-result", needs_a_result},
                   {"not-modelled", not_modelled},
                   {"loads-a-library", loads_a_library},
                   {"timed", timed},
                   {"many-launches", many_launches}});
}
