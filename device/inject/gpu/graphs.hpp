#pragma once

#include <deque>
#include <map>
#include <memory>
#include <mutex>

#include "device/inject/core/trace_writer.hpp"
#include "device/inject/gpu/real_driver.hpp"

namespace streamjam::inject {

/// The host nodes of one executable graph. The driver runs its launches one after another, and each of them
/// runs every node once, so counting the runs tells which launch a run belongs to.
class HostNodes : public std::enable_shared_from_this<HostNodes> {
 public:
  /// What to give the driver in place of the program's function. It is valid as long as this object is.
  CUDA_HOST_NODE_PARAMS wrap(CUDA_HOST_NODE_PARAMS given);

  /// Call it before the driver gets the launch, since a node may run before the call returns. This object
  /// then lasts until the launch's last node has started.
  void add_launch(const Entry& launch);
  void remove_failed_launch(Stamp entered);

  /// How many host nodes the graph has. No update can change that.
  std::uint32_t count = 0;

 private:
  struct Node {
    HostNodes* owner;
    CUDA_HOST_NODE_PARAMS given;
    Id place;
  };
  struct Launch {
    Entry entry;
    /// The first of the places that it has reserved in its stream's ring.
    std::uint64_t reserved = 0;
    std::uint32_t started = 0;
    std::shared_ptr<HostNodes> owner;
  };

  static void run(void* node);
  /// It may destroy this object.
  Entry start_run(Id place);

  std::mutex mutex_;
  /// A node that an update has replaced stays, since an earlier launch may still need it.
  std::map<std::pair<std::uintptr_t, void*>, Node> nodes_;
  std::deque<Launch> launches_;
};

/// The executable graphs that have host nodes. Any thread may call these.
class Graphs {
 public:
  void add(CUgraphExec graph, std::shared_ptr<HostNodes> nodes);
  /// Null if it has no host nodes.
  std::shared_ptr<HostNodes> find(CUgraphExec graph);
  void remove(CUgraphExec graph);
  /// A launch may have gone unseen, so from now on no node is freed.
  void keep_for_good() { keeps_all_ = true; }

 private:
  std::mutex mutex_;
  std::map<CUgraphExec, std::shared_ptr<HostNodes>> graphs_;
  std::deque<std::shared_ptr<HostNodes>> kept_;
  std::atomic<bool> keeps_all_ = false;
};

}  // namespace streamjam::inject
