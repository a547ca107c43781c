#include "device/cuda/cuda_driver.hpp"

#include <algorithm>

#include "common/plan/empty_kernels.hpp"
#include "device/cuda/functions.hpp"
#include "device/cuda/kernel_trace.hpp"
#include "device/cuda/kernels.hpp"
#include "device/cuda/streams.hpp"

namespace streamjam {
namespace cuda {
namespace {

cudaStreamCaptureMode capture_mode(Capture capture) {
  if (capture == Capture::global) return cudaStreamCaptureModeGlobal;
  return capture == Capture::relaxed ? cudaStreamCaptureModeRelaxed : cudaStreamCaptureModeThreadLocal;
}

[[noreturn]] void refuse_op(const Op& op) {
  throw DriverError("unknown-op", "the CUDA engine cannot perform " + op.label);
}

class CudaDriver final : public Driver {
 public:
  CudaDriver(const Journal& journal, CallbackRunner run_callback, int device)
      : journal_(journal),
        plan_(journal.plan()),
        run_callback_(std::move(run_callback)),
        device_(device),
        streams_(plan_, device),
        buffers_(plan_),
        kernels_(journal, buffers_),
        functions_(plan_, buffers_),
        graphs_(plan_.graphs.size()) {
    std::ranges::generate_n(std::back_inserter(events_), std::ssize(plan_.events), make_event);
    for (const Op& op : plan_.ops) callbacks_.push_back({this, &op});
    prepare_graphs();
    warm_up();
    check(cudaDeviceSynchronize(), "cudaDeviceSynchronize");
    if (plan_.is_traced) take_traced_overlap();
  }

  ~CudaDriver() override { cudaDeviceSynchronize(); }

  void attach(Index thread) override {
    check(cudaSetDevice(device_), "cudaSetDevice");
    // A thread's first launch is slow, and the first use of its per-thread stream creates that stream.
    cudaStream_t stream =
        plan_.threads[thread].own_stream != no_index ? cudaStreamPerThread : cudaStreamLegacy;
    check(legacy_.launch(kernels_.empty_kernel(), 1, 1, nullptr, 0, stream), "cudaLaunchKernel");
    check(cudaStreamSynchronize(stream), "cudaStreamSynchronize");
  }

  void call(const Request& request) override {
    const Op& op = *request.op;
    const StreamCalls& calls = calls_of(op);
    cudaStream_t stream = op.stream == no_index ? nullptr : streams_.of(op);
    if (op.runs_function) {
      invoke(op, request.ordinal, kernels_.for_stream(request), calls, stream, false);
    } else if (op.kind == OpKind::launch) {
      check(kernels_.for_stream(request).in(stream, calls));
    } else if (queues_work(op.kind)) {
      submit(op, request.ordinal, calls, stream);
    } else {
      call_other(op, calls, stream);
    }
  }

  /// Every nanosecond between two launches is a chance for another thread to take the driver's lock, and
  /// each such handover costs microseconds. So this loop touches as little memory as a bare one.
  void launch_streak(Request request, Streak& streak) override {
    const StreamCalls& calls = calls_of(*request.op);
    cudaStream_t stream = streams_.of(*request.op);
    Launch* launch = &kernels_.for_stream(request);
    // An empty kernel takes no arguments, so one launch serves for all the steps.
    const std::uint32_t stride = is_empty_kernel(*request.op) ? 0 : streak.op_stride();
    std::uint32_t ordinal = launch->arguments.ordinal;
    std::uint32_t position = launch->arguments.position;
    while (true) {
      // The next op's launch would otherwise miss the cache, in the gap between the two.
      const auto* next = reinterpret_cast<const std::byte*>(launch + stride);
      for (std::size_t line = 0; line < sizeof(Launch) * stride; line += alignof(Launch))
        __builtin_prefetch(next + line, 1);
      check(launch->in(stream, calls));
      if (!streak.goes_on()) return;
      launch += stride;
      launch->arguments.ordinal = ordinal += 1 - stride;
      launch->arguments.position = ++position;
    }
  }

  void drain() override {
    streams_.synchronize_green();
    check(cudaDeviceSynchronize(), "cudaDeviceSynchronize");
    if (!plan_.is_traced) return;
    journal_.run->traced = take_traced_overlap();
    store(std::span(journal_.figures->kernels_at_once)[journal_.run->traced.peak % GpuFigures::size], 1);
  }

 private:
  struct Callback {
    CudaDriver* driver;
    const Op* op;
  };

  struct Graph {
    Owned<cudaGraphExec_t, cudaGraphExecDestroy> executable;
    /// The legacy stream cannot be captured, so its graphs are captured in this stream.
    OwnedStream private_stream;
  };

  static void CUDART_CB run_callback(void* data) {
    const auto* callback = static_cast<const Callback*>(data);
    callback->driver->run_callback_(*callback->op);
  }

  [[nodiscard]] const StreamCalls& calls_of(const Op& op) const {
    return plan_.threads[op.thread].default_stream == DefaultStream::legacy ? legacy_ : per_thread_;
  }

  [[nodiscard]] CUdeviceptr flag_word(Index word) const {
    return reinterpret_cast<CUdeviceptr>(kernels_.mapped(&journal_.flag_words[word]));
  }

  void invoke(const Op& op, std::uint64_t ordinal, Launch& marker, const StreamCalls& calls,
              cudaStream_t stream, bool is_captured) {
    if (op.has_markers) check(marker.in(stream, calls));
    // The function may hand its stream to code that was not built per-thread.
    if (stream == nullptr && &calls == &per_thread_) stream = cudaStreamPerThread;
    if (is_captured) {
      functions_.capture(op, ordinal, stream);
    } else {
      functions_.call(op, ordinal, stream);
    }
    if (op.has_markers) check(kernels_.closing_marker(marker).in(stream, calls));
  }

  void submit(const Op& op, std::uint64_t ordinal, const StreamCalls& calls, cudaStream_t stream) {
    switch (op.kind) {
      case OpKind::copy: {
        const auto [to, from, kind] = buffers_.ends_of(op.work.transfer);
        const auto bytes = op.work.transfer.bytes;
        check(op.work.transfer.async ? calls.copy_async(to, from, bytes, kind, stream)
                                     : calls.copy(to, from, bytes, kind));
        break;
      }
      case OpKind::memset:
        check(calls.memset_async(buffers_.device_scratch(), 0, Buffers::memset_bytes, stream));
        break;
      case OpKind::record: check(calls.record(events_[op.object].get(), stream)); break;
      case OpKind::wait_event: check(calls.wait_event(stream, events_[op.object].get(), 0)); break;
      case OpKind::wait_value:
        check(calls.wait_value(stream, flag_word(plan_.flags[op.waits].watched_word),
                               static_cast<cuuint32_t>(ordinal * op.count), CU_STREAM_WAIT_VALUE_GEQ));
        break;
      case OpKind::write_value:
        check(calls.write_value(stream, flag_word(op.object),
                                static_cast<cuuint32_t>(ordinal * op.sets.amount), 0));
        break;
      case OpKind::callback: check(calls.host_function(stream, run_callback, &callbacks_[op.id])); break;
      case OpKind::graph_launch:
        check(calls.graph_launch(graphs_[op.object].executable.get(), stream));
        break;
      default: refuse_op(op);
    }
  }

  void call_other(const Op& op, const StreamCalls& calls, cudaStream_t stream) {
    const auto captured = [&] {
      return op.stream == no_index ? graphs_[op.object].private_stream.get() : stream;
    };
    std::size_t size = 0;
    cudaStreamCaptureStatus status{};
    switch (op.kind) {
      case OpKind::alloc: buffers_.allocate(op.object, calls, stream); break;
      case OpKind::free: buffers_.free(op.object, calls, stream); break;
      case OpKind::sync_stream: check(calls.synchronize(stream)); break;
      case OpKind::sync_event: check(cudaEventSynchronize(events_[op.object].get())); break;
      case OpKind::sync_device: check(cudaDeviceSynchronize()); break;
      case OpKind::query:
        if (const auto result = calls.query(stream); result != cudaErrorNotReady) check(result);
        break;
      case OpKind::is_capturing: check(calls.is_capturing(stream, &status)); break;
      case OpKind::set_limit: change_stack_limit(); break;
      case OpKind::mem_info: check(cudaMemGetInfo(&size, &size)); break;
      case OpKind::free_null: check(cudaFree(nullptr)); break;
      case OpKind::create_stream: streams_.create(op.stream); break;
      case OpKind::destroy_stream: streams_.destroy(op.stream); break;
      case OpKind::begin_capture:
        check(calls.begin_capture(captured(), capture_mode(plan_.graphs[op.object].capture)));
        break;
      case OpKind::end_capture: end_capture(op.object, calls, captured()); break;
      default: refuse_op(op);
    }
  }

  /// Setting a limit to the value that it has does nothing, so this goes back and forth between two.
  static void change_stack_limit() {
    constexpr std::size_t step = 512;
    std::size_t limit = 0;
    check(cudaDeviceGetLimit(&limit, cudaLimitStackSize));
    check(cudaDeviceSetLimit(cudaLimitStackSize, limit ^ step));
  }

  /// Puts the graph's nodes into a stream that is capturing, and makes the graph ready to launch.
  void end_capture(Index index, const StreamCalls& calls, cudaStream_t stream) {
    bool follows_kernel = false;
    for (const Plan::GraphNode& node : plan_.graphs[index].nodes) {
      const Op& op = plan_.ops[node.op];
      if (op.runs_function) {
        Launch marker = kernels_.for_graph(index, node);
        invoke(op, node.occurrence, marker, calls, stream, true);
      } else if (op.kind == OpKind::launch) {
        Launch launch = kernels_.for_graph(index, node);
        check(follows_kernel && launch.arguments.is_programmatic ? launch.early_in(stream)
                                                                 : launch.in(stream, calls));
      } else {
        submit(op, 0, calls, stream);
      }
      follows_kernel = op.kind == OpKind::launch;
    }
    cudaGraph_t captured = nullptr;
    check(calls.end_capture(stream, &captured));
    const Owned<cudaGraph_t, cudaGraphDestroy> graph(captured);
    cudaGraphExec_t executable = nullptr;
    check(cudaGraphInstantiate(&executable, graph.get()), "cudaGraphInstantiate");
    graphs_[index].executable.reset(executable);
  }

  void prepare_graphs() {
    for (Index index = 0; index < graphs_.size(); ++index) {
      const Op& launch = plan_.ops[plan_.graphs[index].launch_op];
      if (plan_.graphs[index].capture != Capture::before_start) {
        if (launch.stream == Plan::legacy_stream) graphs_[index].private_stream = make_private_stream();
        continue;
      }
      // A node runs in the context that it was captured in, so a green stream captures its own graphs.
      const OwnedStream private_stream = make_private_stream();
      cudaStream_t stream = plan_.streams[launch.stream].green ? streams_.of(launch) : private_stream.get();
      check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal), "cudaStreamBeginCapture");
      end_capture(index, legacy_, stream);
      check(cudaGraphUpload(graphs_[index].executable.get(), stream), "cudaGraphUpload");
      check(cudaStreamSynchronize(stream), "cudaStreamSynchronize");
    }
  }

  /// The driver starts its callback thread and its memory pool when they are first used. That is done here,
  /// so that it cannot block a step of the scenario.
  void warm_up() {
    const auto uses = [&](Call call) { return std::ranges::count(plan_.ops, call, &Op::call) > 0; };
    if (uses(Call::host_function))
      check(cudaLaunchHostFunc(nullptr, [](void*) {}, nullptr), "cudaLaunchHostFunc");
    if (uses(Call::stream_ordered_memory)) {
      void* address = nullptr;
      check(cudaMallocAsync(&address, 1, nullptr), "cudaMallocAsync");
      check(cudaFreeAsync(address, nullptr), "cudaFreeAsync");
    }
  }

  const Journal& journal_;
  const Plan& plan_;
  CallbackRunner run_callback_;
  int device_;
  StreamCalls legacy_ = legacy_stream_calls();
  StreamCalls per_thread_ = per_thread_stream_calls();
  Streams streams_;
  Buffers buffers_;
  Kernels kernels_;
  UserFunctions functions_;
  std::vector<OwnedEvent> events_;
  std::vector<Graph> graphs_;
  /// Indexed by op.
  std::vector<Callback> callbacks_;
};

}  // namespace
}  // namespace cuda

std::unique_ptr<Driver> make_cuda_driver(const Journal& journal, CallbackRunner run_callback, int device) {
  if (journal.plan().is_traced) cuda::start_tracing();
  cuda::check(cudaSetDevice(device), "cudaSetDevice");
  return std::make_unique<cuda::CudaDriver>(journal, std::move(run_callback), device);
}

}  // namespace streamjam
