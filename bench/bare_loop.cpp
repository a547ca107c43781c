#include "bench/bare_loop.hpp"

#include <latch>
#include <thread>

#include "device/cuda/kernels.hpp"
#include "device/cuda/streams.hpp"

namespace streamjam::bench {
namespace {

using cuda::check;
using OwnedGraph = cuda::Owned<cudaGraphExec_t, cudaGraphExecDestroy>;

class BareLoop {
 public:
  explicit BareLoop(const Plan& plan)
      : plan_(plan),
        streams_(plan, 0),
        flags_(plan.flags.size()),
        ready_(std::ssize(plan.threads)),
        ended_(std::ssize(plan.threads)) {
    cuda::KernelLibrary::load(empty_, 0);
    for (Index graph = 0; graph < plan.graphs.size(); ++graph) graphs_.push_back(capture(graph));
    check(cudaDeviceSynchronize());
  }

  Duration run(const std::function<void()>& when_ready) {
    std::vector<std::jthread> threads;
    threads.reserve(plan_.threads.size());
    for (const Plan::Thread& thread : plan_.threads) threads.emplace_back([&] { work(thread); });
    ready_.wait();
    when_ready();
    const auto start = Clock::now();
    start_.count_down();
    ended_.wait();
    check(cudaDeviceSynchronize());
    const Duration elapsed = Clock::now() - start;
    dismissed_.count_down();
    return elapsed;
  }

 private:
  void launch(const Op& op, std::uint64_t times, cudaStream_t stream, const cuda::StreamCalls& calls) const {
    const unsigned block = op.work.shape.block;
    for (; times > 0; --times) check(calls.launch(empty_, 1, block, nullptr, 0, stream));
  }

  OwnedGraph capture(Index index) {
    const auto stream = cuda::make_private_stream();
    check(cudaStreamBeginCapture(stream.get(), cudaStreamCaptureModeThreadLocal));
    const Plan::Graph& chain = plan_.graphs[index];
    for (const auto& node : chain.nodes) {
      const Op& op = plan_.ops[node.op];
      if (chain.is_programmatic && &node != &chain.nodes.front()) {
        check(cuda::Launch{empty_, op.work.shape}.early_in(stream.get()));
      } else {
        launch(op, 1, stream.get(), cuda::legacy_stream_calls());
      }
    }
    cudaGraph_t graph = nullptr;
    check(cudaStreamEndCapture(stream.get(), &graph));
    cudaGraphExec_t executable = nullptr;
    check(cudaGraphInstantiate(&executable, graph));
    check(cudaGraphDestroy(graph));
    check(cudaGraphUpload(executable, stream.get()));
    return OwnedGraph(executable);
  }

  /// One thread's round, with all that can be worked out beforehand.
  struct Step {
    const Op* op;
    cudaStream_t stream;
    std::uint64_t times;
  };

  void work(const Plan::Thread& thread) {
    const auto& calls = thread.default_stream == DefaultStream::legacy ? cuda::legacy_stream_calls()
                                                                       : cuda::per_thread_stream_calls();
    std::vector<Step> steps;
    for (const Index id : plan_.routines[thread.routine]) {
      const Op& op = plan_.ops[id];
      if (op.kind == OpKind::loop) continue;
      // However a chain is written, the bare loop is one loop.
      if (op.kind != OpKind::launch || steps.empty() || steps.back().op->kind != op.kind ||
          steps.back().op->lane != op.lane)
        steps.push_back({&op, op.stream == no_index ? nullptr : streams_.of(op), 0});
      steps.back().times += op.total / op.rounds;
    }
    check(calls.launch(empty_, 1, 1, nullptr, 0, nullptr));
    check(calls.synchronize(nullptr));
    ready_.count_down();
    start_.wait();
    for (std::uint64_t round = 1; round <= steps.front().op->rounds; ++round) {
      for (const Step& step : steps) perform(step, round, calls);
    }
    ended_.count_down();
    dismissed_.wait();
  }

  void perform(const Step& step, std::uint64_t round, const cuda::StreamCalls& calls) {
    const Op& op = *step.op;
    switch (op.kind) {
      case OpKind::launch: launch(op, step.times, step.stream, calls); break;
      case OpKind::graph_launch: check(calls.graph_launch(graphs_[op.object].get(), step.stream)); break;
      case OpKind::set:
        flags_[op.sets.flag] = round;
        flags_[op.sets.flag].notify_one();
        break;
      case OpKind::await: flags_[op.waits].wait(round - 1); break;
      default: check(calls.synchronize(step.stream));
    }
  }

  const Plan& plan_;
  cuda::Streams streams_;
  cuda::KernelLibrary library_;
  const void* empty_ = library_.empty_kernel();
  std::vector<OwnedGraph> graphs_;
  std::vector<std::atomic<std::uint64_t>> flags_;
  std::latch ready_;
  std::latch start_{1};
  std::latch ended_;
  std::latch dismissed_{1};
};

}  // namespace

Duration run_bare_loop(const Plan& plan, const std::function<void()>& when_ready) {
  check(cudaSetDevice(0));
  return BareLoop(plan).run(when_ready);
}

}  // namespace streamjam::bench
