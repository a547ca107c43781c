#include "bench/bare_loop.hpp"

#include <latch>
#include <thread>

#include "common/journal/shared_memory.hpp"
#include "device/cuda/kernels.hpp"
#include "device/cuda/streams.hpp"

namespace streamjam::bench {
namespace {

using cuda::check;
using OwnedGraph = cuda::Owned<cudaGraphExec_t, cudaGraphExecDestroy>;

class BareLoop {
 public:
  BareLoop(const Plan& plan, BareKernel kernel)
      : plan_(plan),
        kernel_(kernel),
        memory_(SharedMemory::create(Journal::bytes_for(plan))),
        journal_(plan, memory_.bytes()),
        streams_(plan, 0),
        buffers_(plan),
        kernels_(journal_, buffers_),
        flags_(plan.flags.size()),
        ready_(std::ssize(plan.threads)),
        ended_(std::ssize(plan.threads)) {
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
    if (load(journal_.fault->kind) != FaultKind::none)
      throw std::logic_error("the bare loop ran out of order");
    return elapsed;
  }

 private:
  void launch(cuda::Launch& prepared, cudaStream_t stream, const cuda::StreamCalls& calls) const {
    check(kernel_ == BareKernel::same ? prepared.in(stream, calls)
                                      : calls.launch(empty_, 1, prepared.shape.block, nullptr, 0, stream));
  }

  OwnedGraph capture(Index index) {
    const auto stream = cuda::make_private_stream();
    check(cudaStreamBeginCapture(stream.get(), cudaStreamCaptureModeThreadLocal));
    for (const auto& node : plan_.graphs[index].nodes) {
      auto prepared = kernels_.for_graph(index, node);
      if (!prepared.arguments.is_programmatic || node.kernels_before == 0) {
        launch(prepared, stream.get(), cuda::legacy_stream_calls());
        continue;
      }
      if (kernel_ == BareKernel::empty) prepared.kernel = empty_;
      check(prepared.early_in(stream.get()));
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
    cuda::Launch prepared;
  };

  void work(const Plan::Thread& thread) {
    const auto& calls = thread.default_stream == DefaultStream::legacy ? cuda::legacy_stream_calls()
                                                                       : cuda::per_thread_stream_calls();
    std::vector<Step> steps;
    for (const Index id : plan_.routines[thread.routine]) {
      const Op& op = plan_.ops[id];
      if (op.kind == OpKind::loop) continue;
      steps.push_back({&op, op.stream == no_index ? nullptr : streams_.of(op),
                       op.kind == OpKind::launch ? kernels_.for_stream({&op}) : cuda::Launch()});
    }
    check(calls.launch(empty_, 1, 1, nullptr, 0, nullptr));
    check(calls.synchronize(nullptr));
    ready_.count_down();
    start_.wait();
    for (std::uint64_t round = 1; round <= steps.front().op->rounds; ++round) {
      for (Step& step : steps) perform(step, round, calls);
    }
    ended_.count_down();
    dismissed_.wait();
  }

  void perform(Step& step, std::uint64_t round, const cuda::StreamCalls& calls) {
    const Op& op = *step.op;
    switch (op.kind) {
      case OpKind::launch:
        for (auto left = op.total / op.rounds; left > 0; --left, ++step.prepared.arguments.position)
          launch(step.prepared, step.stream, calls);
        break;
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
  BareKernel kernel_;
  // The kernels write their progress here, as they do in the harness. Nothing reads it meanwhile.
  SharedMemory memory_;
  Journal journal_;
  cuda::Streams streams_;
  cuda::Buffers buffers_;
  cuda::Kernels kernels_;
  const void* empty_ = kernels_.empty_kernel();
  std::vector<OwnedGraph> graphs_;
  std::vector<std::atomic<std::uint64_t>> flags_;
  std::latch ready_;
  std::latch start_{1};
  std::latch ended_;
  std::latch dismissed_{1};
};

}  // namespace

Duration run_bare_loop(const Plan& plan, BareKernel kernel, const std::function<void()>& when_ready) {
  return BareLoop(plan, kernel).run(when_ready);
}

}  // namespace streamjam::bench
