// Usage: generated FIRST COUNT [show]. It makes a random program of each seed, runs it, and prints the steps
// at which its threads are stuck. With `show` it prints the steps too.
//
// The steps begin in a fixed order, each when the threads have done all that they can. So the outcome depends
// on what CUDA makes wait for what, and not on timing.

#include <cuda.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <functional>
#include <random>
#include <utility>
#include <vector>

#include "tests/watch/programs/support.cuh"

namespace {

constexpr int threads = 3;
constexpr int flags = 2;
constexpr int most_programs = 25;
/// Threads that have not moved for this long count as blocked.
constexpr std::chrono::milliseconds patience(120);

/// Each program has a kernel that has not been loaded.
template <int Number>
__global__ void cold() {}

template <int... Numbers>
std::array<void (*)(), sizeof...(Numbers)> cold_kernels(std::integer_sequence<int, Numbers...> /*numbers*/) {
  return {cold<Numbers>...};
}

void CUDART_CB await_on_host(void* flag) {
  for (int waited = 0; *static_cast<volatile int*>(flag) == 0 && waited < 15'000; ++waited) sleep_ms(1);
}

void CUDART_CB set_on_host(void* flag) {
  *static_cast<volatile int*>(flag) = 1;
}

struct Step {
  int thread;
  std::string words;
  std::function<void()> call;
};

class Program {
 public:
  Program(unsigned seed, void (*cold_kernel)(), int* words)
      : random_(seed), cold_(cold_kernel), flags_(words) {
    std::fill_n(flags_, flags, 0);
    for (const unsigned kind : {cudaStreamDefault, cudaStreamNonBlocking, cudaStreamNonBlocking})
      streams_.push_back(new_stream(kind));
    streams_.push_back(cudaStreamLegacy);
    CHECK(cudaEventCreateWithFlags(&event_, cudaEventDisableTiming));
    CHECK(cudaMalloc(&device_, 4096));
    // Each flag is waited for and later set, with other steps among them.
    for (int flag = 0; flag < 1 + below(flags); ++flag) {
      const int place = below(steps_.size() + 1);
      steps_.insert(steps_.begin() + place, waiting_step(flag));
      const int later = place + 1 + below(steps_.size() - place);
      steps_.insert(steps_.begin() + later, setting_step(flag));
    }
    for (int more = 2 + below(4); more > 0; --more) {
      const int place = 1 + below(steps_.size() - 1);
      steps_.insert(steps_.begin() + place, other_step());
    }
    steps_.push_back({0, "sync the device", [] { CHECK(cudaDeviceSynchronize()); }});
  }

  ~Program() {
    for (std::size_t stream = 0; stream + 1 < streams_.size(); ++stream)
      CHECK(cudaStreamDestroy(streams_[stream]));
    CHECK(cudaEventDestroy(event_));
    CHECK(cudaFree(device_));
  }

  void show() const {
    for (std::size_t step = 0; step < steps_.size(); ++step)
      std::printf("  %zu: thread %d: %s\n", step, steps_[step].thread, steps_[step].words.c_str());
  }

  /// Returns the step of each thread that is stuck.
  std::string run() {
    std::vector<std::thread> started;
    for (int thread = 0; thread < threads; ++thread) started.emplace_back([=] { perform(thread); });
    while (ready_ < threads) sleep_ms(1);
    while (begun_ < static_cast<int>(steps_.size())) {
      const int step = begun_++;
      // A thread that is stuck has shown so already.
      if (next_[steps_[step].thread] == step)
        settle([&] { return next_[steps_[step].thread] > step; }, patience);
      sleep_ms(15);
    }
    const auto is_done = [&] {
      return std::all_of(next_.begin(), next_.end(), [&](auto& next) { return next >= begun_; });
    };
    settle(is_done, 3 * patience);
    std::string stuck;
    for (const auto& next : next_) stuck += next < begun_ ? " " + std::to_string(next) : "";
    for (int flag = 0; flag < flags; ++flag) set_on_host(flags_ + flag);
    for (auto& thread : started) thread.join();
    CHECK(cudaDeviceSynchronize());
    return stuck;
  }

 private:
  int below(std::size_t limit) { return static_cast<int>(random_() % limit); }

  template <typename IsDone>
  static void settle(IsDone is_done, std::chrono::milliseconds time) {
    for (const auto end = std::chrono::steady_clock::now() + time;
         !is_done() && std::chrono::steady_clock::now() < end;)
      sleep_ms(1);
  }

  void perform(int thread) {
    CHECK(cudaStreamSynchronize(cudaStreamPerThread));
    const auto own_from = [&](int step) {
      while (step < static_cast<int>(steps_.size()) && steps_[step].thread != thread) ++step;
      return step;
    };
    next_[thread] = own_from(0);
    for (++ready_; next_[thread] < static_cast<int>(steps_.size());
         next_[thread] = own_from(next_[thread] + 1)) {
      while (begun_ <= next_[thread]) sleep_ms(1);
      steps_[next_[thread]].call();
    }
    // Its per-thread stream lasts as long as the others.
    for (++ended_; ended_ < threads;) sleep_ms(1);
  }

  /// Picks a thread and a stream for one of the choices.
  Step one_of(const std::vector<std::pair<std::string, std::function<void(cudaStream_t)>>>& choices) {
    static constexpr const char* names[]{"blocking", "non-blocking", "second non-blocking", "legacy",
                                         "per-thread"};
    const auto choice = choices[below(choices.size())];
    const std::size_t stream = below(streams_.size() + 1);
    cudaStream_t handle = stream < streams_.size() ? streams_[stream] : cudaStreamPerThread;
    return {below(threads), choice.first + " (" + names[stream] + ")", [=] { choice.second(handle); }};
  }

  Step waiting_step(int flag) {
    int* word = flags_ + flag;
    const auto name = " for flag " + std::to_string(flag);
    const auto kernel = [=](cudaStream_t stream) { consume<<<1, 32, 0, stream>>>(word, 1); };
    return one_of({{"a kernel waits" + name, kernel},
                   {"a kernel waits" + name, kernel},
                   {"the stream waits" + name,
                    [=](cudaStream_t stream) {
                      cuStreamWaitValue32(stream, reinterpret_cast<CUdeviceptr>(word), 1, 0);
                    }},
                   {"a host function waits" + name,
                    [=](cudaStream_t stream) { CHECK(cudaLaunchHostFunc(stream, await_on_host, word)); }}});
  }

  Step setting_step(int flag) {
    int* word = flags_ + flag;
    const auto name = " flag " + std::to_string(flag);
    const auto kernel = [=](cudaStream_t stream) { publish<<<1, 1, 0, stream>>>(word, 1); };
    return one_of({{"a kernel sets" + name, kernel},
                   {"a kernel sets" + name, kernel},
                   {"the thread sets" + name, [=](cudaStream_t) { set_on_host(word); }},
                   {"the stream sets" + name,
                    [=](cudaStream_t stream) {
                      cuStreamWriteValue32(stream, reinterpret_cast<CUdeviceptr>(word), 1, 0);
                    }},
                   {"a host function sets" + name,
                    [=](cudaStream_t stream) { CHECK(cudaLaunchHostFunc(stream, set_on_host, word)); }}});
  }

  Step other_step() {
    static char pageable[1024];
    void* pinned = flags_ + 256;
    return one_of(
        {{"launch", [](cudaStream_t stream) { stage<<<1, 32, 0, stream>>>(); }},
         {"launch a cold kernel", [=](cudaStream_t stream) { cold_<<<1, 32, 0, stream>>>(); }},
         {"record", [=](cudaStream_t stream) { CHECK(cudaEventRecord(event_, stream)); }},
         {"wait for the event", [=](cudaStream_t stream) { CHECK(cudaStreamWaitEvent(stream, event_)); }},
         {"sync the event", [=](cudaStream_t) { CHECK(cudaEventSynchronize(event_)); }},
         {"sync", [](cudaStream_t stream) { CHECK(cudaStreamSynchronize(stream)); }},
         {"query", [](cudaStream_t stream) { cudaStreamQuery(stream); }},
         {"memset", [=](cudaStream_t stream) { CHECK(cudaMemsetAsync(device_, 0, 1024, stream)); }},
         {"copy from pinned",
          [=](cudaStream_t stream) {
            CHECK(cudaMemcpyAsync(device_, pinned, 1024, cudaMemcpyDefault, stream));
          }},
         {"copy to pinned",
          [=](cudaStream_t stream) {
            CHECK(cudaMemcpyAsync(pinned, device_, 1024, cudaMemcpyDefault, stream));
          }},
         {"copy from pageable",
          [=](cudaStream_t stream) {
            CHECK(cudaMemcpyAsync(device_, pageable, 1024, cudaMemcpyDefault, stream));
          }},
         {"copy to pageable",
          [=](cudaStream_t stream) {
            CHECK(cudaMemcpyAsync(pageable, device_, 1024, cudaMemcpyDefault, stream));
          }},
         {"cudaMemcpy", [=](cudaStream_t) { CHECK(cudaMemcpy(pageable, device_, 1024, cudaMemcpyDefault)); }},
         {"allocate and free",
          [](cudaStream_t) {
            void* memory = nullptr;
            CHECK(cudaMalloc(&memory, 1024));
            CHECK(cudaFree(memory));
          }},
         {"allocate and free in order",
          [](cudaStream_t stream) {
            void* memory = nullptr;
            CHECK(cudaMallocAsync(&memory, 1024, stream));
            CHECK(cudaFreeAsync(memory, stream));
          }},
         {"make a stream", [](cudaStream_t) { CHECK(cudaStreamDestroy(new_stream())); }},
         {"launch a graph", [](cudaStream_t stream) { CHECK(cudaGraphLaunch(graph, stream)); }}});
  }

 public:
  static inline cudaGraphExec_t graph = nullptr;

 private:
  std::mt19937 random_;
  void (*cold_)();
  int* flags_;
  std::vector<cudaStream_t> streams_;
  cudaEvent_t event_ = nullptr;
  void* device_ = nullptr;
  std::vector<Step> steps_;
  std::atomic<int> ready_{0};
  std::atomic<int> ended_{0};
  std::atomic<int> begun_{0};
  std::array<std::atomic<int>, threads> next_{};
};

/// Uses each kind of step once, so that none is the first of its kind in a program.
void warm_up(int* words) {
  cudaStream_t stream = new_stream();
  cudaGraph_t graph = nullptr;
  void* memory = nullptr;
  CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  stage<<<1, 32, 0, stream>>>();
  stage<<<1, 32, 0, stream>>>();
  CHECK(cudaStreamEndCapture(stream, &graph));
  CHECK(cudaGraphInstantiate(&Program::graph, graph));
  CHECK(cudaGraphLaunch(Program::graph, stream));
  CHECK(cudaMallocAsync(&memory, 1024, stream));
  CHECK(cudaMemsetAsync(memory, 0, 1024, stream));
  CHECK(cudaLaunchHostFunc(stream, set_on_host, words));
  CHECK(cudaDeviceSynchronize());
}

}  // namespace

int main(int count, char** arguments) {
  if (count < 3 || std::atoi(arguments[2]) > most_programs) return 64;
  const auto colds = cold_kernels(std::make_integer_sequence<int, most_programs>());
  new_flag();
  int* words = nullptr;
  CHECK(cudaMallocHost(&words, 4096));
  warm_up(words);
  for (int number = 0; number < std::atoi(arguments[2]); ++number) {
    const int seed = std::atoi(arguments[1]) + number;
    Program program(seed, colds[number], words);
    if (count > 3) program.show();
    const std::string stuck = program.run();
    std::printf("%d: %s%s\n", seed, stuck.empty() ? "completes" : "stuck at", stuck.c_str());
    std::fflush(stdout);
  }
}
