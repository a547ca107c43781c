#pragma once

#include <cuda.h>
#include <pthread.h>

#include <deque>
#include <list>
#include <map>
#include <memory>
#include <vector>

#include "common/stand_in/link.hpp"
#include "device/stand_in/machine/bell.hpp"
#include "device/stand_in/machine/pace.hpp"
#include "device/stand_in/machine/refusal.hpp"
#include "device/stand_in/machine/streams.hpp"

namespace streamjam::stand_in {

struct Device {
  Context* primary = nullptr;
  int retains = 0;
};

/// The driver and the GPUs of one process. It gives the contexts a clock: whichever thread holds the lock
/// catches them up with the present, so that short kernels keep their pace with no thread waking for each.
/// Every member needs the lock.
class Machine {
 public:
  /// Whether cuInit has succeeded. It is false again in a forked child, where the lock must not be taken.
  static bool is_running();
  static bool is_in_forked_child();
  /// Does the work of cuInit. Throws Refusal.
  void start();

  [[nodiscard]] const Rules& rules() const { return *rules_; }
  Context& add_context(int device);
  /// Waits for the context's work, and destroys its streams, events and memory.
  void empty(Context& context);

  /// Makes the call, and returns when CUDA would. The lock is released meanwhile.
  void perform(Context& context, const std::shared_ptr<Work>& call);
  /// Returns when the moment has come, or a kernel of the context has faulted.
  void await(Context& context, const Moment& moment);
  /// Runs the model up to the present.
  void catch_up();
  /// Has a thread of the driver's call the host function that has just started.
  void run_on_host(Context& context, std::shared_ptr<Work> work);

  /// The word of one of the flags that a `--kernels` file names.
  std::shared_ptr<Allocation> flag(const std::string& name);

  FutexLock lock;
  Settings settings;
  Pace pace;
  /// The time in the model. While it catches up, this is behind the clock.
  Clock::time_point now;
  /// Set by work whose start may have let work in another context go on.
  bool has_changed = false;
  std::uint64_t ids = 0;
  std::uint64_t grids = 0;

  Code code;
  Allocations memory;
  std::vector<Device> devices;
  /// It has an entry for each context that has not been destroyed.
  std::map<const Context*, std::shared_ptr<Stream>> legacy_streams;
  std::vector<std::shared_ptr<StreamCapture>> captures;
  Handles<Stream, CUstream, CUDA_ERROR_INVALID_HANDLE> streams;
  Handles<Event, CUevent, CUDA_ERROR_INVALID_HANDLE> events;
  Handles<Graph, CUgraph, CUDA_ERROR_INVALID_VALUE> graphs;
  Handles<GraphNode, CUgraphNode, CUDA_ERROR_INVALID_VALUE> nodes;
  Handles<ExecutableGraph, CUgraphExec, CUDA_ERROR_INVALID_VALUE> executables;

 private:
  /// A thread that is blocked in a call, or that waits for a moment.
  struct Waiter {
    Context* context = nullptr;
    Work* call = nullptr;
    const Moment* moment = nullptr;
    bool is_done = false;
    Bell bell;
  };

  void block(Waiter& waiter);
  void settle();
  bool release_waiters();
  void wake_timekeeper();
  [[noreturn]] void keep_time();
  [[noreturn]] void serve_host_functions();
  void note_running_kernels();
  template <auto Body>
  void start_thread(const char* name);

  std::unique_ptr<Rules> rules_;
  /// A destroyed context stays, since threads may still name it.
  std::list<Context> contexts_;
  /// Oldest first.
  std::vector<Waiter*> waiters_;
  /// The work that will end first, if any can.
  Context* next_context_ = nullptr;
  Work* next_ = nullptr;

  std::uint64_t calls_ = 0;
  Bell timekeeper_;
  bool has_timekeeper_ = false;
  Clock::time_point timekeeper_wakes_ = Clock::time_point::max();
  Bell host_functions_ready_;
  std::deque<std::pair<Context*, std::shared_ptr<Work>>> host_functions_;
  Index idle_host_threads_ = 0;

  std::map<std::string, std::shared_ptr<Allocation>> flags_;
  std::string noted_kernels_;
  Clock::time_point next_note_;
};

/// It is never destroyed, since the program may call CUDA as it exits.
Machine& machine();

}  // namespace streamjam::stand_in
