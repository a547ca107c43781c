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
       "Work in the legacy default stream waits for all earlier work in every blocking stream, and all later "
       "work "
       "in those streams waits for it. cudaStreamCreate makes blocking streams, and per-thread default "
       "streams are "
       "blocking too. So a kernel that waits for legacy work hangs whenever it wins the race to be launched.",
       {"Create streams with cudaStreamNonBlocking, which exempts them from the rule.",
        "Build with --default-stream per-thread, so that stream 0 is no longer the legacy stream. The flag "
        "holds "
        "for one source file: a library built without it still uses the legacy stream."}},
      {Cause::implicit_sync,
       "a call that does not look like a sync waits for the whole GPU",
       "cudaFree, cudaFreeHost, cudaHostUnregister and cudaDeviceSetLimit wait for all work on the device. "
       "So do "
       "the stream creation that outgrows the driver's pool and the first launch that needs a larger stack. "
       "They "
       "hold the driver's lock meanwhile, so other threads hang in their launch calls and look guilty. A "
       "first "
       "launch that uses printf returns, but no later work starts until the GPU has drained.",
       {"Use cudaMallocAsync and cudaFreeAsync, which only order the stream that they name.",
        "Create streams, set limits and launch each kernel once before any kernel starts to wait."}},
      {Cause::lazy_loading,
       "a kernel's first launch waits for the whole GPU",
       "CUDA loads a kernel at its first launch, and loading waits for all running work. For a new module "
       "the "
       "launch call blocks, with the driver's lock. For a new function in a loaded module the call returns, "
       "but "
       "neither that kernel nor any later work starts.",
       {"Set CUDA_MODULE_LOADING=EAGER, which loads everything when the context is made.",
        "Launch the kernel once, or call cudaFuncGetAttributes on it, before any kernel starts to wait."}},
      {Cause::queue_aliasing,
       "streams share a hardware queue",
       "Streams reach the GPU through a few first-in, first-out queues: 8 by default. Work that waits for "
       "its "
       "predecessor, or for a value, holds its queue. Once every queue is held, new work goes behind one of "
       "the "
       "holders, and waits for a stream that it has nothing to do with.",
       {"Set CUDA_DEVICE_MAX_CONNECTIONS, up to 32, for more queues.",
        "Queue every stream's first kernel before any stream's second, so that no queue is held too early."}},
      {Cause::launch_queue_full,
       "a launch blocks because too much work is queued",
       "A launch is asynchronous only while its hardware queue has room: about a thousand launches, and far "
       "fewer "
       "callbacks. After that the call blocks until the oldest work starts. Launches seem to work for a "
       "while, "
       "and then the thread never reaches the step that the oldest work waits for.",
       {"Release what the queue waits for before queueing more, or do it from another thread.",
        "Set CUDA_SCALE_LAUNCH_QUEUES=4x. That only moves the limit."}},
      {Cause::occupancy,
       "a kernel cannot get onto the GPU",
       "A block keeps its SM until it ends, so blocks that wait can keep out the blocks that they wait for. "
       "An SM "
       "may be short of block slots, threads or shared memory; a busy SM cannot change its shared-memory "
       "carve-out; and only so many kernels can be resident at once.",
       {"Size the grids that wait, so that all that must run together fit at once.",
        "Start the kernel that is waited for first, or give it SMs of its own in a green context."}},
      {Cause::host_callback,
       "a host callback is blocked",
       "A stream's later work waits for its callback, and the driver runs one callback at a time. A callback "
       "that "
       "waits for a mutex or a signal therefore stops its own stream, every other stream's callbacks, and "
       "every "
       "call that waits for them, such as a sync or cudaFree.",
       {"Never wait in a callback: hand its work to a thread of your own.",
        "Do not hold a mutex that a callback takes across a CUDA call that can block."}},
      {Cause::blocking_copy,
       "a copy blocks the thread that made it",
       "cudaMemcpy waits for its stream. So does cudaMemcpyAsync into pageable memory, and from pageable "
       "memory "
       "once the driver's staging space is full. While a copy blocks, other threads cannot allocate or queue "
       "callbacks; in the legacy stream it stops their launches too.",
       {"Copy with cudaMemcpyAsync and pinned memory, in a non-blocking stream."}},
      {Cause::launch_blocking,
       "CUDA_LAUNCH_BLOCKING=1 makes every launch wait",
       "With this variable set, a launch returns only when the GPU has finished, and other threads' launches "
       "wait "
       "their turn. No two kernels overlap, so a kernel that waits for a later step never ends.",
       {"Unset the variable. It often lingers from a debugging session.",
        "Better, order the work with events, so that the program does not need kernels to overlap."}},
      {Cause::lock_order,
       "mutexes are taken in conflicting orders",
       "Each thread on the cycle holds a mutex that another needs, or one thread takes a mutex twice.",
       {"Take mutexes in one order everywhere, or take them together with std::scoped_lock."}},
      {Cause::missing_signal,
       "nothing is left that could end a wait",
       "A wait needs a flag, a barrier's party or a mutex, and no remaining step of any thread provides it. "
       "The "
       "usual reasons are a thread that left early and a count that is one too high.",
       {"Give every wait its signal on every path, the paths of errors and of shutdown too."}},
      {Cause::circular_wait,
       "the program's own waits form a cycle",
       "Each waiter needs something that comes only after another's wait. No rule of the driver takes part, "
       "so "
       "no stream flag or variable will help.",
       {"Reorder the steps, so that one of the signals comes before its wait.",
        "Prefer events to flags and wait-values. An event wait binds to a record already made, so events "
        "alone "
        "cannot form a cycle."}},
      {Cause::unordered_access,
       "a kernel read a buffer that nothing had ordered it after",
       "Different streams run in any order. A common slip is to pass cudaStreamPerThread to another thread: "
       "the "
       "handle is a constant that means the caller's own stream, so a sync of it there covers nothing.",
       {"Put the writer and the reader in one explicit stream, or join their streams with an event."}},
      {Cause::capture_conflict,
       "a call is not allowed while a graph is being captured",
       "While any stream captures, a device sync fails. While a blocking stream captures, so does any use of "
       "the "
       "legacy stream. In the default, global mode, every thread's allocations, frees and syncs fail too. "
       "The "
       "failure also spoils the capture.",
       {"Capture in a non-blocking stream, with cudaStreamCaptureModeThreadLocal.",
        "Synchronize streams and events, never the device."}},
      {Cause::no_progress_guarantee,
       "CUDA does not promise the progress that the program needs",
       "While work on the GPU waits, CUDA may count that as progress: no other kernel need start, and no "
       "call need "
       "return. Nor need a kernel start while the host only spins on a flag. A program that counts on more "
       "may work "
       "on one GPU and hang on the next. Only 'check --profile portable' gives this cause.",
       {"Order the work with streams and events, so that it is right even if kernels run one at a time.",
        "Wait for the GPU with a sync, not by spinning on a flag."}},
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
