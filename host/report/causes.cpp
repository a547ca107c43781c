#include "host/report/causes.hpp"

#include "common/text/format.hpp"
#include "host/report/catalogue.hpp"

namespace streamjam {
namespace {

std::string wrapped(std::string_view prose, std::string_view first_indent) {
  constexpr std::size_t width = 96;
  std::string lines;
  std::string indent(first_indent);
  while (!prose.empty()) {
    const auto end = prose.size() <= width ? prose.size() : prose.rfind(' ', width);
    lines += text("{}{}\n", indent, prose.substr(0, end));
    prose.remove_prefix(std::min(end, prose.size() - 1) + 1);
    indent.assign(indent.size(), ' ');
  }
  return lines;
}

}  // namespace

const std::vector<Explanation>& explanations() {
  static const std::vector<Explanation> table{
      {Cause::legacy_stream,
       "the legacy default stream orders work that looks independent",
       "Work in the legacy default stream waits for all earlier work in every blocking stream, and all "
       "later work in those streams waits for it. Streams from cudaStreamCreate are blocking, and so are "
       "per-thread default streams. If a kernel in a blocking stream waits for a result from the legacy "
       "stream, the program hangs whenever that kernel is launched first.",
       {"Create streams with cudaStreamNonBlocking. Such streams are not ordered against the legacy "
        "stream.",
        "Build with --default-stream per-thread, so that stream 0 is no longer the legacy stream. The "
        "flag applies to each source file separately, so a library built without it still uses the legacy "
        "stream."}},
      {Cause::implicit_sync,
       "a call that does not look like a sync waits for the whole GPU",
       "cudaFree, cudaFreeHost, cudaHostUnregister and cudaDeviceSetLimit wait for all work on the "
       "device. So does creating a stream when the driver's pool of streams is used up, and so does the "
       "first launch that needs a larger stack. These calls hold the driver's lock while they wait, so "
       "other threads block in their launch calls and can appear to be the cause. The first launch that "
       "uses printf does return, but no later work starts until all earlier work has finished.",
       {"Use cudaMallocAsync and cudaFreeAsync, which are ordered only within the stream that you pass.",
        "Create streams, set limits and launch each kernel once before any kernel starts to wait."}},
      {Cause::lazy_loading,
       "a kernel's first launch waits for the whole GPU",
       "CUDA loads a kernel when it is first launched, and loading waits for all running work. If the "
       "kernel's module is not loaded yet, the launch call blocks and holds the driver's lock. If the "
       "module is loaded but the function is not, the call returns, but neither that kernel nor any "
       "later work starts until the running work has finished.",
       {"Set CUDA_MODULE_LOADING=EAGER, which loads everything when the context is created.",
        "Launch the kernel once, or call cudaFuncGetAttributes on it, before any kernel starts to wait."}},
      {Cause::queue_aliasing,
       "streams share a hardware queue",
       "Streams reach the GPU through a few first-in, first-out hardware queues. There are 8 by default. "
       "Work that is waiting for earlier work in its stream, or for a value in memory, blocks everything "
       "behind it in its queue. Once every queue is blocked, new work has to go into a blocked queue, "
       "where it waits for an unrelated stream.",
       {"Set CUDA_DEVICE_MAX_CONNECTIONS to get more queues. The maximum is 32.",
        "Launch the first kernel of every stream before the second kernel of any stream, so that no queue "
        "is blocked too early."}},
      {Cause::launch_queue_full,
       "a launch blocks because too much work is queued",
       "A launch is asynchronous only while its hardware queue has room. A queue holds about a thousand "
       "launches, and far fewer callbacks. When it is full, the call blocks until the oldest work "
       "starts. If that work is waiting for something that the same thread does later, the thread never "
       "gets that far. Launches therefore seem to work for a while, and then hang.",
       {"Signal whatever the queued work is waiting for before you queue more, or signal it from another "
        "thread.",
        "Set CUDA_SCALE_LAUNCH_QUEUES=4x. This raises the limit, but does not remove it."}},
      {Cause::occupancy,
       "a kernel cannot start because the GPU has no room for it",
       "A block stays on its SM until it ends, so waiting blocks can take up the room needed by the "
       "blocks that they are waiting for. An SM can run out of block slots, threads or shared memory. A "
       "busy SM also cannot change how much of its memory is set aside as shared memory (its carve-out). "
       "Finally, the GPU limits how many kernels can be resident at once.",
       {"Make the waiting grids small enough that all blocks that must run together fit on the GPU at "
        "once.",
        "Start the kernel that the others wait for first, or give it its own SMs in a green context."}},
      {Cause::host_callback,
       "a host callback is blocked",
       "Later work in a stream waits for the stream's callback to return, and the driver runs only one "
       "callback at a time. A callback that waits for a mutex or a signal therefore blocks its own "
       "stream and the callbacks of every other stream. It also blocks any call that waits for that "
       "work, such as a sync or cudaFree.",
       {"Never wait inside a callback. Pass its work to one of your own threads instead.",
        "If a callback locks a mutex, do not hold that mutex during a CUDA call that can block."}},
      {Cause::blocking_copy,
       "a copy blocks the thread that made it",
       "cudaMemcpy waits for the earlier work in its stream. cudaMemcpyAsync also waits when it copies "
       "into pageable memory, or when it copies from pageable memory and the driver's staging buffers "
       "are full. While a copy is blocked, other threads cannot allocate memory or queue callbacks. If "
       "the copy is in the legacy stream, they cannot launch kernels either.",
       {"Copy with cudaMemcpyAsync and pinned memory, in a non-blocking stream."}},
      {Cause::launch_blocking,
       "CUDA_LAUNCH_BLOCKING=1 makes every launch wait",
       "With CUDA_LAUNCH_BLOCKING=1, a launch returns only when the GPU has finished, and launches from "
       "other threads wait their turn. Kernels never overlap, so a kernel that waits for a later step of "
       "the program never ends.",
       {"Unset the variable. It is often left over from debugging.",
        "Better still, order the work with events, so that the program does not need kernels to overlap."}},
      {Cause::lock_order,
       "mutexes are locked in conflicting orders",
       "Each thread in the cycle holds a mutex that another one needs, or one thread locks the same "
       "mutex twice.",
       {"Lock mutexes in the same order everywhere, or lock them together with std::scoped_lock."}},
      {Cause::missing_signal,
       "something waits for a signal that will never come",
       "Something is waiting for a flag to be raised, for another thread to reach a barrier, or for a "
       "mutex to be unlocked, and no remaining step of any thread does that. Usually a thread has exited "
       "early, or a count is one too high.",
       {"Send the signal on every code path, including the paths for errors and shutdown."}},
      {Cause::circular_wait,
       "the program's own waits form a cycle",
       "Each thread or kernel in the cycle waits for a signal that is sent only after another one has "
       "finished waiting. No behaviour of the driver is involved, so no stream flag or environment "
       "variable will help.",
       {"Reorder the steps, so that one of the signals is sent before its sender starts to wait.",
        "Prefer events to flags and stream memory operations. A wait for an event applies to a record "
        "that has already been made, so events alone cannot form a cycle."}},
      {Cause::unordered_access,
       "a kernel's read of a buffer was not ordered after the write",
       "Work in different streams can run in any order. A common mistake is to pass cudaStreamPerThread "
       "to another thread. That handle is a constant that means the calling thread's own stream, so "
       "synchronizing it in the other thread does not wait for the first thread's work. A kernel can also "
       "use memory from cudaMallocAsync before another stream has allocated it, or after that stream has "
       "freed it.",
       {"Put the writer and the reader in the same explicitly created stream, or order their streams with "
        "an event."}},
      {Cause::capture_conflict,
       "a call is not allowed while a graph is being captured",
       "While any stream is being captured, synchronizing the device fails. While a blocking stream is "
       "being captured, any use of the legacy stream fails too. In global capture mode, which is the "
       "default, allocations, frees and syncs also fail in every thread. Such a failure also invalidates "
       "the capture.",
       {"Capture in a non-blocking stream, with cudaStreamCaptureModeThreadLocal.",
        "Synchronize streams and events, and never the whole device."}},
      {Cause::no_progress_guarantee,
       "CUDA does not promise the progress that the program needs",
       "While work on the GPU is waiting, CUDA does not promise that any other kernel will start, or "
       "that any call will return. Nor does it promise that a kernel will start while the host is only "
       "spinning on a flag. A program that relies on any of these may work on one GPU and hang on "
       "another. Only 'check --profile portable' reports this cause.",
       {"Order the work with streams and events, so that the program is correct even if kernels run one "
        "at a time.",
        "Wait for the GPU with a sync, not by spinning on a flag."}},
      {Cause::gil,
       "a thread blocks while it holds Python's GIL",
       "Only the thread that holds the GIL can run Python code. A native function keeps the GIL unless it "
       "releases it. If such a function waits for a stream, a lock or another thread, and what it waits for "
       "needs to run Python code, neither can go on. A host function that is written in Python is the usual "
       "case. Scenarios cannot have this cause.",
       {"Release the GIL around every native call that can block: with gil_scoped_release in pybind11, nogil "
        "in Cython, or CDLL in place of PyDLL in ctypes."}},
      {Cause::fork,
       "a forked child needs something that stayed in its parent",
       "A fork copies only the thread that calls it. A lock that another thread held stays locked in the "
       "child, and a signal that another thread would have sent never comes. CUDA does not work at all in "
       "the child of a process that had started it. Scenarios cannot have this cause.",
       {"Fork before CUDA or any thread starts, or call exec in the child.",
        "In Python, start processes with the spawn method."}},
      {Cause::exit,
       "the process began to end while its threads were still running",
       "Calling exit, or returning from main, runs the static destructors while the other threads go on. A "
       "destructor can then wait for a thread that nothing has told to stop, or destroy what a thread still "
       "uses. After pthread_exit in the main thread, the process lives for as long as any other thread does. "
       "Scenarios cannot have this cause.",
       {"Stop and join the other threads before exit is called or main returns."}},
  };
  return table;
}

std::string text_report(const Explanation& explanation) {
  std::string report = text("{}: {}\n\n{}\nTo fix it:\n", name_of(explanation.cause), explanation.summary,
                            wrapped(explanation.mechanism, "  "));
  for (const auto fix : explanation.fixes) report += wrapped(fix, "  - ");
  const auto scenarios = scenarios_showing(explanation.cause);
  if (!scenarios.empty()) report += "\nTo see it:\n";
  const auto* command =
      explanation.cause == Cause::no_progress_guarantee ? "check --profile portable" : "run";
  for (const auto& name : scenarios) report += text("  streamjam {} {}\n", command, name);
  return report;
}

}  // namespace streamjam
