#include "host/analysis/program/advice.hpp"

#include <algorithm>

namespace streamjam {
namespace {

/// One remedy, in each dialect.
struct Remedy {
  std::string_view cuda;
  std::string_view pytorch;
  std::string_view cupy;

  [[nodiscard]] std::string_view in(Dialect dialect) const {
    if (dialect == Dialect::pytorch) return pytorch;
    return dialect == Dialect::cupy ? cupy : cuda;
  }
};

constexpr Remedy for_free{
    "use cudaMallocAsync and cudaFreeAsync, or make this call while the GPU is idle",
    "call torch.cuda.empty_cache() only while the GPU is idle, or set "
    "PYTORCH_CUDA_ALLOC_CONF=backend:cudaMallocAsync",
    "call free_all_blocks() only while the GPU is idle, or allocate from cupy.cuda.MemoryAsyncPool()"};
constexpr Remedy for_copy{"copy with cudaMemcpyAsync and pinned memory, from cudaMallocHost",
                          "copy from a tensor made with pin_memory=True, and pass non_blocking=True",
                          "copy from an array made with cupyx.empty_pinned(), in a stream of your own"};
constexpr Remedy for_legacy_stream{
    "create streams with cudaStreamNonBlocking, or build all code with --default-stream per-thread",
    "give each thread a torch.cuda.Stream(), and do its work under torch.cuda.stream()",
    "create streams with cupy.cuda.Stream(non_blocking=True), or set CUPY_CUDA_PER_THREAD_DEFAULT_STREAM=1"};
constexpr Remedy for_capture{
    "capture with cudaStreamCaptureModeThreadLocal, in a non-blocking stream",
    "pass capture_error_mode=\"thread_local\" to torch.cuda.graph()",
    "call begin_capture(cupy.cuda.runtime.streamCaptureModeThreadLocal) on a non-blocking stream"};
constexpr Remedy for_failed_launch{
    "check cudaGetLastError after the launch",
    "run with CUDA_LAUNCH_BLOCKING=1 to get an exception at the call that fails",
    "run with CUDA_LAUNCH_BLOCKING=1 to get an exception at the call that fails"};
constexpr Remedy for_exit{"synchronize before exiting", "call torch.cuda.synchronize() before exiting",
                          "call cupy.cuda.Device().synchronize() before exiting"};

std::string_view for_fork(Dialect dialect) {
  if (dialect == Dialect::cuda) return "fork before CUDA or any thread starts, or call exec in the child";
  return dialect == Dialect::pytorch
             ? "start processes with torch.multiprocessing.get_context(\"spawn\"), or a DataLoader with "
               "multiprocessing_context=\"spawn\""
             : "start processes with multiprocessing.get_context(\"spawn\")";
}

const Remedy* remedy_for(Amendment::Kind kind) {
  using enum Amendment::Kind;
  switch (kind) {
    case non_blocking_stream:
    case per_thread_default: return &for_legacy_stream;
    case stream_ordered_memory: return &for_free;
    case pinned_copies:
    case copies_in_own_stream: return &for_copy;
    case thread_local_capture: return &for_capture;
    case set_variable:
    case create_stream_early:
    case warm_up_kernel:
    case set_limit_early: break;
  }
  return nullptr;
}

bool has_frame_in(const watched::Observation& observation, std::string_view part) {
  return std::ranges::any_of(observation.locations, [&](const auto& entry) {
    return std::ranges::any_of(entry.second.stack, [&](const StackFrame& frame) {
      return frame.file.find(part) != std::string::npos;
    });
  });
}

}  // namespace

Dialect dialect_of(const watched::Observation& observation) {
  const auto is_in_python = [](const auto& entry) {
    return std::ranges::any_of(entry.second.stack, &StackFrame::is_python);
  };
  if (std::ranges::none_of(observation.locations, is_in_python)) return Dialect::cuda;
  if (has_frame_in(observation, "/torch/")) return Dialect::pytorch;
  return has_frame_in(observation, "/cupy") ? Dialect::cupy : Dialect::python;
}

void translate(std::vector<Fix>& fixes, Dialect dialect) {
  std::vector<Fix> translated;
  for (Fix& fix : fixes) {
    const Remedy* remedy = fix.amendment ? remedy_for(fix.amendment->kind) : nullptr;
    if (remedy != nullptr && remedy->in(dialect) != remedy->cuda) fix.advice = remedy->in(dialect);
    if (fix.advice == for_fork(Dialect::cuda)) fix.advice = for_fork(dialect);
    if (std::ranges::count(translated, fix.advice, &Fix::advice) == 0) translated.push_back(std::move(fix));
  }
  fixes = std::move(translated);
}

std::string advice_for(const Warning& warning, Dialect dialect) {
  return warning.prediction.fix.empty() ? advice_for(warning.kind, dialect) : warning.prediction.fix;
}

std::string advice_for(WarningKind kind, Dialect dialect) {
  switch (kind) {
    case WarningKind::predicted_deadlock:
      return "hold no lock while waiting for a thread or a callback that takes it";
    case WarningKind::implicit_sync: return std::string(for_free.in(dialect));
    case WarningKind::lazy_loading:
      return "launch each kernel once at the start, or set CUDA_MODULE_LOADING=EAGER";
    case WarningKind::blocking_copy: return std::string(for_copy.in(dialect));
    case WarningKind::legacy_stream: return std::string(for_legacy_stream.in(dialect));
    case WarningKind::launch_queue_full: return "queue less work ahead, or set CUDA_SCALE_LAUNCH_QUEUES=4x";
    case WarningKind::unrecorded_event: return "record the event before the wait is made";
    case WarningKind::failed_launch: return std::string(for_failed_launch.in(dialect));
    case WarningKind::pending_at_exit: return std::string(for_exit.in(dialect));
    case WarningKind::call_in_callback:
      return "make no CUDA call inside a callback: hand that work to a thread of your own";
    case WarningKind::spoiled_capture: return std::string(for_capture.in(dialect));
    case WarningKind::gpu_error:
      return "run it under compute-sanitizer, which names the kernel and the line of a fault";
    case WarningKind::cuda_after_fork: break;
  }
  return std::string(for_fork(dialect));
}

}  // namespace streamjam
