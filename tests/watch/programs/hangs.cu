// One hang for each cause that can be seen from outside, and for each way to queue work.

#include <atomic>
#include <condition_variable>
#include <future>
#include <mutex>
#include <shared_mutex>
#include <vector>

#include "support.cuh"

namespace {

/// All is well until the round in which the single kernel is launched in the middle of the chain.
void forum(bool is_fixed) {
  int* flag = new_flag();
  cudaStream_t side = new_stream(is_fixed ? cudaStreamNonBlocking : cudaStreamDefault);
  static std::atomic<int> launched;
  static std::atomic<int> consumed;
  auto chain = start("chain", [=] {
    for (int round = 1; round <= 100; ++round) {
      for (int step = 0; step < 5; ++step) {
        stage<<<1, 32>>>();
        if (round < 100 || step != 1) continue;
        launched = round;
        while (consumed < round) std::this_thread::yield();
      }
      publish<<<1, 1>>>(flag, round);  // forum: publish
      launched = round;
      CHECK(cudaStreamSynchronize(nullptr));  // forum: sync
    }
  });
  start("single", [=] {
    for (int round = 1; round <= 100; ++round) {
      while (launched < round) std::this_thread::yield();
      consume<<<1, 32, 0, side>>>(flag, round);  // forum: consume
      consumed = round;
      CHECK(cudaStreamSynchronize(side));
    }
  }).join();
  chain.join();
}

void per_thread(bool is_fixed) {
  int* flag = new_flag();
  consume<<<1, 32, 0, cudaStreamPerThread>>>(flag, 1);
  start("setter", [=] {
    publish<<<1, 1, 0, is_fixed ? cudaStreamPerThread : cudaStreamLegacy>>>(flag, 1);
    CHECK(cudaDeviceSynchronize());
  }).join();
}

/// No thread is in a CUDA call.
void spin_on_host(bool is_fixed) {
  volatile int* flag = new_flag();
  consume<<<1, 32, 0, new_stream(is_fixed ? cudaStreamNonBlocking : cudaStreamDefault)>>>(flag, 1);
  publish<<<1, 1, 0, cudaStreamLegacy>>>(flag, 1);
  while (*flag == 0) sleep_ms(1);
  CHECK(cudaDeviceSynchronize());
}

void graph_and_event(bool is_fixed) {
  int* flag = new_flag();
  cudaStream_t side = new_stream(is_fixed ? cudaStreamNonBlocking : cudaStreamDefault);
  cudaStream_t last = new_stream();
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t runnable = nullptr;
  cudaEvent_t published = nullptr;
  CHECK(cudaEventCreate(&published));
  CHECK(cudaStreamBeginCapture(side, cudaStreamCaptureModeGlobal));
  consume<<<1, 32, 0, side>>>(flag, 1);
  CHECK(cudaStreamEndCapture(side, &graph));
  CHECK(cudaGraphInstantiate(&runnable, graph));
  CHECK(cudaGraphLaunch(runnable, side));
  publish<<<1, 1, 0, cudaStreamLegacy>>>(flag, 1);
  CHECK(cudaEventRecord(published, cudaStreamLegacy));
  CHECK(cudaStreamWaitEvent(last, published));
  while (cudaStreamQuery(last) == cudaErrorNotReady) sleep_ms(1);
}

void free_memory(bool is_fixed) {
  int* flag = new_flag();
  cudaStream_t other = new_stream();
  void* scratch = nullptr;
  CHECK(cudaMalloc(&scratch, 1024));
  consume<<<1, 32, 0, new_stream()>>>(flag, 1);
  auto cleaner = start("cleaner", [=] {
    sleep_ms(is_fixed ? 200 : 0);
    CHECK(cudaFree(scratch));  // free: free
  });
  sleep_ms(100);
  publish<<<1, 1, 0, other>>>(flag, 1);
  cleaner.join();
}

template <typename Value>
__global__ void publish_late(volatile Value* flag) {
  *flag = 1;
}

void first_launch(bool is_fixed) {
  int* flag = new_flag();
  cudaStream_t other = new_stream();
  cudaFuncAttributes attributes{};
  if (is_fixed) CHECK(cudaFuncGetAttributes(&attributes, publish_late<int>));
  consume<<<1, 32, 0, new_stream()>>>(flag, 1);
  publish_late<<<1, 1, 0, other>>>(flag);
  CHECK(cudaStreamSynchronize(other));
  CHECK(cudaDeviceSynchronize());
}

void one_queue(bool is_fixed) {
  setenv("CUDA_DEVICE_MAX_CONNECTIONS", is_fixed ? "8" : "1", 1);
  int* flag = new_flag();
  cudaStream_t first = new_stream();
  cudaStream_t second = new_stream();
  consume<<<1, 32, 0, first>>>(flag, 1);
  stage<<<1, 32, 0, first>>>();
  publish<<<1, 1, 0, second>>>(flag, 1);
  CHECK(cudaDeviceSynchronize());
}

void full_queue(bool is_fixed) {
  volatile int* flag = new_flag();
  cudaStream_t stream = new_stream();
  consume<<<1, 32, 0, stream>>>(flag, 1);
  for (int step = 0; step < (is_fixed ? 500 : 1500); ++step) stage<<<1, 32, 0, stream>>>();
  *flag = 1;
  CHECK(cudaDeviceSynchronize());
}

void full_gpu(bool is_fixed) {
  int* flag = new_flag();
  cudaStream_t other = new_stream();
  cudaDeviceProp gpu{};
  CHECK(cudaGetDeviceProperties(&gpu, 0));
  const int blocks = is_fixed ? 8 : gpu.multiProcessorCount * gpu.maxBlocksPerMultiProcessor;
  consume<<<blocks, 32, 0, new_stream()>>>(flag, 1);
  sleep_ms(10);
  publish<<<1, 1, 0, other>>>(flag, 1);
  CHECK(cudaStreamSynchronize(other));
  CHECK(cudaDeviceSynchronize());
}

void pageable_copy(bool is_fixed) {
  volatile int* flag = new_flag();
  cudaStream_t stream = new_stream();
  int pageable = 0;
  int* result = &pageable;
  int* on_device = nullptr;
  if (is_fixed) CHECK(cudaMallocHost(&result, sizeof(int)));
  CHECK(cudaMalloc(&on_device, sizeof(int)));
  consume<<<1, 32, 0, stream>>>(flag, 1);
  CHECK(cudaMemcpyAsync(result, on_device, sizeof(int), cudaMemcpyDefault, stream));
  *flag = 1;
  CHECK(cudaDeviceSynchronize());
}

void blocking_launch(bool is_fixed) {
  setenv("CUDA_LAUNCH_BLOCKING", is_fixed ? "0" : "1", 1);
  volatile int* flag = new_flag();
  consume<<<1, 32, 0, new_stream()>>>(flag, 1);
  *flag = 1;
  CHECK(cudaDeviceSynchronize());
}

std::mutex results;
std::mutex totals;

void CUDART_CB note_result(void* /*argument*/) {
  const std::scoped_lock lock(results);  // callback: lock
}

void callback(bool is_fixed) {
  new_flag();
  cudaStream_t stream = new_stream();
  std::unique_lock<std::mutex> lock(results);
  stage<<<1, 32, 0, stream>>>();
  CHECK(cudaLaunchHostFunc(stream, note_result, nullptr));
  stage<<<1, 32, 0, stream>>>();
  if (is_fixed) lock.unlock();
  CHECK(cudaStreamSynchronize(stream));  // callback: sync
}

void callback_and_free(bool is_fixed) {
  void* scratch = nullptr;
  CHECK(cudaMalloc(&scratch, 1024));
  std::unique_lock<std::mutex> lock(results);
  CHECK(cudaStreamAddCallback(
      new_stream(), [](cudaStream_t, cudaError_t, void* argument) { note_result(argument); }, nullptr, 0));
  if (is_fixed) lock.unlock();
  CHECK(cudaFree(scratch));
}

std::condition_variable room_made;
bool has_room = false;

void CUDART_CB await_room(void* /*argument*/) {
  std::unique_lock<std::mutex> lock(results);
  room_made.wait(lock, [] { return has_room; });
}

void callback_and_condition(bool is_fixed) {
  cudaStream_t stream = new_stream();
  CHECK(cudaLaunchHostFunc(stream, await_room, nullptr));
  if (!is_fixed) CHECK(cudaStreamSynchronize(stream));
  {
    const std::scoped_lock lock(results);
    has_room = true;
  }
  room_made.notify_all();
  CHECK(cudaStreamSynchronize(stream));
}

void CUDART_CB await_answer(void* answer) {
  static_cast<std::promise<int>*>(answer)->get_future().wait();
}

void callback_and_future(bool is_fixed) {
  std::promise<int> answer;
  CHECK(cudaLaunchHostFunc(new_stream(), await_answer, &answer));
  if (!is_fixed) CHECK(cudaDeviceSynchronize());
  answer.set_value(1);
  CHECK(cudaDeviceSynchronize());
}

std::shared_mutex table;

void CUDART_CB read_table(void* /*argument*/) {
  const std::shared_lock<std::shared_mutex> lock(table);
}

void callback_and_writer(bool is_fixed) {
  cudaStream_t stream = new_stream();
  std::unique_lock<std::shared_mutex> lock(table);
  CHECK(cudaLaunchHostFunc(stream, read_table, nullptr));
  if (is_fixed) lock.unlock();
  CHECK(cudaStreamSynchronize(stream));
}

void graph_host_node(bool is_fixed) {
  new_flag();
  cudaStream_t stream = new_stream();
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t runnable = nullptr;
  CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  stage<<<1, 32, 0, stream>>>();
  CHECK(cudaLaunchHostFunc(stream, note_result, nullptr));
  CHECK(cudaStreamEndCapture(stream, &graph));
  CHECK(cudaGraphInstantiate(&runnable, graph));
  std::unique_lock<std::mutex> lock(results);
  CHECK(cudaGraphLaunch(runnable, stream));
  if (is_fixed) lock.unlock();
  CHECK(cudaStreamSynchronize(stream));
}

/// The only thread waits on the host, for a callback that is queued behind a kernel.
void future_behind_kernel(bool is_fixed) {
  volatile int* flag = new_flag();
  cudaStream_t stream = new_stream();
  std::promise<void> done;
  auto is_done = done.get_future();
  consume<<<1, 32, 0, stream>>>(flag, 1);
  CHECK(cudaLaunchHostFunc(
      stream, [](void* promise) { static_cast<std::promise<void>*>(promise)->set_value(); }, &done));
  if (is_fixed) *flag = 1;
  is_done.wait();
  CHECK(cudaStreamSynchronize(stream));
}

/// A static destructor joins a worker that waits for a kernel, which nobody has told to stop.
void join_at_exit(bool is_fixed) {
  volatile int* flag = new_flag();
  struct Service {
    ~Service() { worker.join(); }
    std::thread worker;
  };
  cudaStream_t stream = new_stream();
  consume<<<1, 32, 0, stream>>>(flag, 1);
  static Service service{start("worker", [=] { CHECK(cudaStreamSynchronize(stream)); })};
  sleep_ms(100);
  if (is_fixed) *flag = 1;
}

__global__ void filter(const volatile int* flag, int target) {
  const auto start = nanoseconds();
  while (*flag < target && nanoseconds() - start < 15'000'000'000) __nanosleep(1000);  // filter: loop
}

/// The 21st of 30 frames never ends. The sync also waits for 18 kernels behind that one.
void queue_frames(cudaStream_t stream, const int* flag, bool is_fixed) {
  for (int frame = 0; frame < 30; ++frame) {
    stage<<<1, 32, 0, stream>>>();
    filter<<<2, 32, 0, stream>>>(flag, frame == 20 && !is_fixed ? 1 : 0);  // filter: launch
  }
}

void one_of_many(bool is_fixed) {
  int* flag = new_flag();
  cudaStream_t stream = new_stream();
  queue_frames(stream, flag, is_fixed);
  CHECK(cudaStreamSynchronize(stream));
}

void one_in_a_graph(bool is_fixed) {
  int* flag = new_flag();
  cudaStream_t stream = new_stream();
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t runnable = nullptr;
  CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  queue_frames(stream, flag, is_fixed);
  CHECK(cudaStreamEndCapture(stream, &graph));
  CHECK(cudaGraphInstantiate(&runnable, graph));
  CHECK(cudaGraphLaunch(runnable, stream));
  CHECK(cudaStreamSynchronize(stream));
}

/// It takes every answer but success to mean "not yet".
void poll_after_fault(bool is_fixed) {
  int* flag = new_flag();
  cudaStream_t stream = new_stream();
  publish<<<1, 1, 0, stream>>>(is_fixed ? flag : nullptr, 1);
  while (cudaStreamQuery(stream) != cudaSuccess) sleep_ms(1);
}

void two_mutexes(bool is_fixed) {
  new_flag();
  const auto take_both = [](std::mutex& first, std::mutex& second) {
    const std::scoped_lock outer(first);
    sleep_ms(100);
    const std::scoped_lock inner(second);
  };
  auto other = start("other", [=] { take_both(is_fixed ? results : totals, is_fixed ? totals : results); });
  take_both(results, totals);
  other.join();
}

}  // namespace

int main(int count, char** arguments) {
  return run_case(count, arguments,
                  {{"forum", forum},
                   {"per-thread", per_thread},
                   {"spin-on-host", spin_on_host},
                   {"graph-and-event", graph_and_event},
                   {"free", free_memory},
                   {"first-launch", first_launch},
                   {"one-queue", one_queue},
                   {"full-queue", full_queue},
                   {"full-gpu", full_gpu},
                   {"pageable-copy", pageable_copy},
                   {"blocking-launch", blocking_launch},
                   {"callback", callback},
                   {"callback-and-free", callback_and_free},
                   {"callback-and-condition", callback_and_condition},
                   {"callback-and-future", callback_and_future},
                   {"callback-and-writer", callback_and_writer},
                   {"graph-host-node", graph_host_node},
                   {"future-behind-kernel", future_behind_kernel},
                   {"join-at-exit", join_at_exit},
                   {"one-of-many", one_of_many},
                   {"one-in-a-graph", one_in_a_graph},
                   {"poll-after-fault", poll_after_fault},
                   {"two-mutexes", two_mutexes}});
}
