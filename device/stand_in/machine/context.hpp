#pragma once

#include <cuda.h>

#include <deque>
#include <map>
#include <memory>
#include <set>
#include <vector>

#include "device/model/api.hpp"
#include "device/stand_in/machine/graph.hpp"
#include "device/stand_in/machine/work.hpp"

namespace streamjam::stand_in {

/// One CUDA context: the model of a driver and a GPU, over a plan that grows as the program runs. It has no
/// clock and no threads. The Machine gives it both.
class Context final : private model::Conditions, private model::Surroundings {
 public:
  Context(int gpu_number, const Rules& rules);

  [[nodiscard]] const Rules& rules() const { return plan_.rules; }

  /// Returns the place of a new stream in the model. Its place is used again once it is retired and idle.
  Index add_stream(StreamKind kind, int priority);
  void retire_stream(Index stream) { retired_.push_back(stream); }
  /// Whether a sync of the stream would return at once.
  [[nodiscard]] bool is_idle(Index stream) const { return gpu_.has_reached(gpu_.work_in(stream)); }
  [[nodiscard]] bool is_idle() const { return gpu_.is_idle(); }

  /// Adds to the call what the driver has yet to load for a module, or for one of its kernels.
  void need(Work& call, const Module& module);
  void need(Work& call, const Kernel& kernel);
  /// Adds what a launch of the kernel needs besides its code.
  void need_memory_for(Work& call, const Kernel& kernel);
  /// Makes all later work wait for all present work.
  void fence() { gpu_.fence(); }
  [[nodiscard]] std::shared_ptr<Allocation> copy_of(Variable& variable);
  /// Forgets what has been loaded and set.
  void reset();

  /// Begins a call, which `advance` takes as far as it can. That returns true when the call is over.
  void enter(const std::shared_ptr<Work>& call);
  bool advance(Work& call);
  [[nodiscard]] bool can_advance(const Work& call) const { return api_.can_advance(call.thread, gpu_); }

  /// Starts all the work that can start, and returns the piece that will end first, if any.
  Work* settle();
  void end(Work& work);
  /// Whether some work waits for a word that the program's threads could change with no call.
  [[nodiscard]] bool watches_memory() const;
  /// Appends to a `running` note.
  void list_running_kernels(std::string& fields) const;

  const int device;
  /// Once a kernel has faulted, the rest of the work does nothing, and every call fails.
  CUresult fault = CUDA_SUCCESS;
  unsigned flags = 0;
  std::map<CUlimit, std::size_t> limits;
  /// The contexts whose memory it has asked to use.
  std::set<const Context*> peers;

 private:
  void need(Work& call, Call set_up, std::uint64_t subject);
  [[nodiscard]] Duration length_of(const Work& work);
  void take_effect(Work& work);
  void start_graphs();
  void start_node(const std::shared_ptr<GraphRun>& run, Index node);

  [[nodiscard]] bool may_end(const model::Task& task) const override;
  Index choose(Index options) override;
  void started(const model::Task& task) override;
  void blocks_placed(const model::Task& /*task*/, const SmPool::Placement& /*sms*/,
                     bool /*all_placed*/) override {}
  void finished(const model::Task& task) override;

  Plan plan_;
  model::Gpu gpu_;
  model::Api api_;
  std::deque<Index> retired_;
  /// The model's threads that no call is using. Each call takes one, whichever of the program's makes it.
  std::vector<Index> free_callers_;
  std::map<std::pair<Call, std::uint64_t>, Index> set_ups_;
  std::vector<model::Gpu::Transition> enabled_;
  /// Launches of graphs that have reached the head of their stream, and whose nodes have not begun.
  std::vector<std::shared_ptr<GraphRun>> waiting_graphs_;
  std::shared_ptr<Work> just_finished_;
  std::uint64_t copies_ = 0;
};

}  // namespace streamjam::stand_in
