// Programs that finish. Those named after a warning earn it, unless they are fixed.

#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <vector>

#include "support.cuh"

namespace {

constexpr unsigned long long millisecond = 1'000'000;

void idle(bool /*is_fixed*/) {
  new_flag();
  stage<<<1, 32>>>();
  stage<<<1, 32, 0, cudaStreamPerThread>>>();
  sleep_ms(1500);
}

/// The legacy stream's kernel is never synced, and CUDA calls that stream busy for as long as the other runs.
void resident(bool /*is_fixed*/) {
  volatile int* flag = new_flag();
  cudaStream_t other = new_stream();
  stage<<<1, 32, 0, cudaStreamLegacy>>>();
  consume<<<1, 32, 0, new_stream(cudaStreamDefault)>>>(flag, 1);
  for (int round = 0; round < 15; ++round) {
    stage<<<1, 32, 0, other>>>();
    CHECK(cudaStreamSynchronize(other));
    sleep_ms(100);
  }
  *flag = 1;
  CHECK(cudaDeviceSynchronize());
}

void slow_kernel(bool /*is_fixed*/) {
  take<<<1, 1>>>(4000 * millisecond);
  CHECK(cudaDeviceSynchronize());
}

__global__ void add(int* sum, int amount) {
  atomicAdd(sum, amount);
}

void capture_across_streams(int* sum) {
  cudaStream_t first = new_stream(cudaStreamDefault);
  cudaStream_t second = new_stream();
  cudaEvent_t event = nullptr;
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t runnable = nullptr;
  CHECK(cudaEventCreate(&event));
  take<<<1, 1, 0, first>>>(2 * millisecond);
  take<<<1, 1, 0, second>>>(2 * millisecond);
  sleep_ms(1);
  CHECK(cudaStreamBeginCapture(first, cudaStreamCaptureModeGlobal));
  CHECK(cudaEventRecord(event, first));
  CHECK(cudaStreamWaitEvent(second, event));
  add<<<1, 1, 0, second>>>(sum, 1);
  CHECK(cudaLaunchHostFunc(second, [](void* host_sum) { *static_cast<int*>(host_sum) += 1; }, sum));
  sleep_ms(3);
  CHECK(cudaEventRecord(event, second));
  CHECK(cudaStreamWaitEvent(first, event));
  CHECK(cudaStreamEndCapture(first, &graph));
  CHECK(cudaGraphInstantiate(&runnable, graph));
  for (int round = 0; round < 2; ++round) CHECK(cudaGraphLaunch(runnable, first));
  CHECK(cudaStreamSynchronize(first));
  take<<<1, 1, 0, second>>>(millisecond);
  CHECK(cudaStreamDestroy(first));
  CHECK(cudaStreamDestroy(second));
}

/// Captures, and streams and threads that come and go, while another thread's syncs keep the watcher asking.
void churn(bool /*is_fixed*/) {
  int* sum = new_flag();
  add<<<1, 1>>>(sum, 0);
  CHECK(cudaDeviceSynchronize());
  static std::atomic<bool> is_done;
  auto syncer = start("syncer", [stream = new_stream()] {
    cudaStreamCaptureMode mode = cudaStreamCaptureModeRelaxed;
    CHECK(cudaThreadExchangeStreamCaptureMode(&mode));
    while (!is_done) {
      take<<<1, 1, 0, stream>>>(10 * millisecond);
      CHECK(cudaStreamSynchronize(stream));
    }
  });
  for (int round = 0; round < 200; ++round) {
    capture_across_streams(sum);
    start("brief", [] { take<<<1, 1, 0, cudaStreamPerThread>>>(millisecond); }).join();
  }
  is_done = true;
  syncer.join();
  CHECK(cudaDeviceSynchronize());
  std::printf("%d\n", *sum);
  take<<<1, 1>>>(millisecond);
  CHECK(cudaDeviceReset());
  new_flag();
}

/// `call` is made while another thread's kernel runs for 200 ms, or if it is fixed, after that.
template <typename Call>
void beside_a_kernel(bool is_fixed, Call call) {
  new_flag();
  cudaStream_t stream = new_stream();
  void* memory = nullptr;
  CHECK(cudaMalloc(&memory, 1024));
  start("worker", [=] { take<<<1, 1, 0, stream>>>(200 * millisecond); }).join();
  if (is_fixed) sleep_ms(300);
  call(stream, memory);
  CHECK(cudaDeviceSynchronize());
}

void implicit_sync(bool is_fixed) {
  beside_a_kernel(is_fixed, [](cudaStream_t, void* memory) {
    CHECK(cudaFree(memory));  // implicit-sync
  });
}

void lazy_loading(bool is_fixed) {
  beside_a_kernel(is_fixed, [](cudaStream_t, void* memory) {
    cudaStream_t own = new_stream();
    add<<<1, 1, 0, own>>>(static_cast<int*>(memory), 1);  // lazy-loading
    CHECK(cudaStreamSynchronize(own));
  });
}

void blocking_copy(bool is_fixed) {
  beside_a_kernel(is_fixed, [](cudaStream_t stream, void* memory) {
    int result = 0;
    CHECK(cudaMemcpyAsync(&result, memory, sizeof result, cudaMemcpyDeviceToHost, stream));  // blocking-copy
  });
}

void legacy_stream(bool is_fixed) {
  new_flag();
  take<<<1, 1, 0, new_stream(is_fixed ? cudaStreamNonBlocking : cudaStreamDefault)>>>(200 * millisecond);
  stage<<<1, 32, 0, cudaStreamLegacy>>>();  // legacy-stream
  CHECK(cudaStreamSynchronize(cudaStreamLegacy));
  CHECK(cudaDeviceSynchronize());
}

void launch_queue_full(bool is_fixed) {
  cudaStream_t stream = new_stream();
  for (int step = 0; step < 4000; ++step) {
    take<<<1, 1, 0, stream>>>(is_fixed ? 0 : 100'000);  // launch-queue-full
  }
  CHECK(cudaDeviceSynchronize());
}

void unrecorded_event(bool is_fixed) {
  cudaEvent_t event = nullptr;
  CHECK(cudaEventCreate(&event));
  if (is_fixed) CHECK(cudaEventRecord(event, new_stream()));
  CHECK(cudaStreamWaitEvent(new_stream(), event));  // unrecorded-event
  CHECK(cudaDeviceSynchronize());
}

void failed_launch(bool is_fixed) {
  stage<<<1, is_fixed ? 1024 : 2048>>>();  // failed-launch
  CHECK(cudaDeviceSynchronize());
}

void pending_at_exit(bool is_fixed) {
  take<<<1, 1>>>(is_fixed ? 0 : 500 * millisecond);  // pending-at-exit
  sleep_ms(20);
}

void call_in_callback(bool is_fixed) {
  void* memory = nullptr;
  CHECK(cudaMalloc(&memory, 1024));
  const auto release = [](void* block) {
    if (block != nullptr && cudaFree(block) == cudaSuccess) std::abort();  // call-in-callback
  };
  CHECK(cudaLaunchHostFunc(new_stream(), release, is_fixed ? nullptr : memory));
  CHECK(cudaDeviceSynchronize());
}

void spoiled_capture(bool is_fixed) {
  new_flag();
  cudaStream_t stream = new_stream();
  cudaGraph_t graph = nullptr;
  CHECK(cudaStreamBeginCapture(stream,
                               is_fixed ? cudaStreamCaptureModeThreadLocal : cudaStreamCaptureModeGlobal));
  start("loader", [] {
    void* memory = nullptr;
    cudaMalloc(&memory, 1024);  // spoiled-capture
  }).join();
  cudaStreamEndCapture(stream, &graph);
}

void cuda_after_fork(bool is_fixed) {
  if (!is_fixed) new_flag();
  if (fork() == 0) {
    void* memory = nullptr;
    cudaMalloc(&memory, 1024);  // cuda-after-fork
    std::_Exit(0);
  }
  wait(nullptr);
}

/// One sync waits for 4 s, in which a kernel ends every 10 ms.
void backlog(bool /*is_fixed*/) {
  new_flag();
  cudaStream_t stream = new_stream();
  for (int step = 0; step < 400; ++step) take<<<1, 1, 0, stream>>>(10 * millisecond);
  CHECK(cudaStreamSynchronize(stream));
}

void ignored_fault(bool /*is_fixed*/) {
  new_flag();
  publish<<<1, 1>>>(nullptr, 1);
  cudaDeviceSynchronize();
}

void crash(bool /*is_fixed*/) {
  take<<<1, 1>>>(500 * millisecond);
  std::abort();
}

}  // namespace

int main(int count, char** arguments) {
  return run_case(count, arguments,
                  {{"idle", idle},
                   {"resident", resident},
                   {"slow-kernel", slow_kernel},
                   {"churn", churn},
                   {"implicit-sync", implicit_sync},
                   {"lazy-loading", lazy_loading},
                   {"blocking-copy", blocking_copy},
                   {"legacy-stream", legacy_stream},
                   {"launch-queue-full", launch_queue_full},
                   {"unrecorded-event", unrecorded_event},
                   {"failed-launch", failed_launch},
                   {"pending-at-exit", pending_at_exit},
                   {"call-in-callback", call_in_callback},
                   {"spoiled-capture", spoiled_capture},
                   {"cuda-after-fork", cuda_after_fork},
                   {"backlog", backlog},
                   {"ignored-fault", ignored_fault},
                   {"crash", crash}});
}
