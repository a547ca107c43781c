#include "host/analysis/blame/delay.hpp"

namespace streamjam::blame {

DelayRow row_of(Delay delay) {
  switch (delay) {
    case Delay::legacy_stream:
      return {"uses the legacy stream, which takes turns with other work",
              "give this work a stream of its own",
              "run each thread's work under a stream of its own, as in 'with "
              "torch.cuda.stream(torch.cuda.Stream())'"};
    case Delay::stream_order:
      return {"shares its stream with another thread", "give each thread a stream of its own"};
    case Delay::queue_aliasing:
      return {
          "is behind another stream's waiting work in a hardware queue",
          "set CUDA_DEVICE_MAX_CONNECTIONS=32, or launch every stream's first kernel before any second one"};
    case Delay::implicit_sync:
      return {"waits for the whole GPU, and holds up later launches",
              "reuse the memory or use cudaFreeAsync, and synchronize one stream in place of the device",
              "take torch.cuda.empty_cache() and torch.cuda.synchronize() out of the loop"};
    case Delay::lazy_loading:
      return {"loads a kernel at its first launch",
              "launch each kernel once at start-up, or set CUDA_MODULE_LOADING=EAGER"};
    case Delay::blocking_copy:
      return {"blocks its thread in a copy, so no later work is queued",
              "use cudaMemcpyAsync with pinned memory",
              "keep results on the GPU and call .item() or .cpu() less often, or copy to pinned memory with "
              "non_blocking=True"};
    case Delay::host_callback:
      return {"queues a callback, and the stream waits until the driver's thread has run it",
              "call the function from the thread itself, after it has synchronized the stream"};
    case Delay::launch_queue_full:
      return {"blocks on a full launch queue while another stream is idle",
              "launch to the streams in turn, or set CUDA_SCALE_LAUNCH_QUEUES=4x"};
    case Delay::launch_blocking: return {"waits for its kernel to end", "unset CUDA_LAUNCH_BLOCKING"};
    case Delay::occupancy:
      return {"finds no free SM", "other kernels fill the GPU, so only smaller or faster kernels can help",
              "", false};
    case Delay::resident_kernels:
      return {"finds the GPU running as many kernels as it can",
              "merge small kernels into fewer, larger ones", "", false};
    case Delay::time_slicing:
      return {"waits while another process has the GPU",
              "use threads in place of processes, or run under MPS"};
    case Delay::copies: return {"waits for another stream's copy", "copy less", "", false};
    case Delay::gil:
      return {"waits for the GIL", "run less Python for each kernel, with larger batches or a CUDA graph", "",
              false};
    case Delay::host_lock: return {"waits for a lock", "release the lock before waiting for the GPU"};
    case Delay::host_sync:
      return {
          "waits for the GPU before it queues more work", "queue the next work before waiting for the last",
          "keep results on the GPU, and call .item(), .cpu() or synchronize() after the next work is queued"};
    case Delay::host_steps:
      return {"is reached late, since the thread is busy on the host",
              "do less on the host between launches, or give each kernel more work",
              "run less Python for each kernel, with larger batches or a CUDA graph"};
    case Delay::driver_lock:
      return {"waits for other threads' calls in the driver", "launch each chain as one CUDA graph", "",
              false};
    case Delay::launch_rate:
      return {"launches work that is short beside the cost of a launch",
              "launch each chain as one CUDA graph, or merge kernels", "", false};
    case Delay::unexplained: break;
  }
  return {"is late for no reason that the trace shows", "", "", false};
}

}  // namespace streamjam::blame
