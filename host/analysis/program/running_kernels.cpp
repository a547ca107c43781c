#include "host/analysis/program/running_kernels.hpp"

#include <algorithm>

namespace streamjam::watched {
namespace {

/// The debugger and the demangler spell namespaces and template arguments in different ways.
std::string_view bare_name(std::string_view name) {
  name = name.substr(0, name.find('<'));
  return name.substr(name.rfind(':') + 1);
}

class LaunchFinder {
 public:
  explicit LaunchFinder(const Observation& observation) : observation_(observation) {
    for (const auto& stream : observation.streams) {
      for (const Entry& work : stream.work) {
        if (work.kind == WorkKind::kernel)
          (work.call == Call::graph_launch ? graphs_ : launches_).push_back(&work);
      }
    }
    std::ranges::sort(launches_, {}, &Entry::entered);
    // With CUDA_LAUNCH_BLOCKING, a kernel runs before its call returns.
    for (const auto& thread : observation.threads) {
      const Entry* call = thread.open_call(observation.now);
      if (call != nullptr && call->is_work && call->kind == WorkKind::kernel) unreturned_.push_back(call);
    }
  }

  Observation::Running find(const RunningKernel& kernel) {
    auto candidates = fitting(launches_, kernel);
    const Entry* numbered = launch_numbered(kernel.grid);
    const bool is_numbered = std::ranges::count(candidates, numbered) > 0;
    if (!is_numbered) candidates.insert(candidates.end(), graphs_.begin(), graphs_.end());
    if (candidates.empty()) candidates = fitting(unreturned_, kernel);
    if (candidates.empty()) return {kernel};
    const Entry* launch = is_numbered ? numbered : candidates.front();
    const auto is_alike = [&](const Entry* other) {
      return other->site == launch->site && other->stream == launch->stream;
    };
    if (launch->call != Call::graph_launch) taken_streams_.push_back(launch->stream);
    return {kernel, launch->entered, std::ranges::all_of(candidates, is_alike),
            is_numbered || candidates.size() == 1};
  }

 private:
  /// A stream runs one kernel at a time.
  [[nodiscard]] std::vector<const Entry*> fitting(std::vector<const Entry*> entries,
                                                  const RunningKernel& kernel) const {
    std::erase_if(entries, [&](const Entry* entry) {
      return entry->shape.grid != kernel.blocks || entry->shape.block != kernel.threads_per_block ||
             std::ranges::count(taken_streams_, entry->stream) > 0 ||
             bare_name(observation_.name_of_work(*entry)) != bare_name(kernel.name);
    });
    return entries;
  }

  /// The driver counts grids from 1. The trace's count agrees unless the driver has launched kernels of its
  /// own, or later launches have finished.
  [[nodiscard]] const Entry* launch_numbered(std::uint64_t grid) const {
    const std::uint64_t later = observation_.launches - grid;
    return grid <= observation_.launches && later < launches_.size() ? launches_[launches_.size() - 1 - later]
                                                                     : nullptr;
  }

  const Observation& observation_;
  /// Oldest first.
  std::vector<const Entry*> launches_;
  std::vector<const Entry*> graphs_;
  std::vector<const Entry*> unreturned_;
  std::vector<Id> taken_streams_;
};

}  // namespace

void join_to_launches(const GpuView& view, Observation& observation) {
  LaunchFinder finder(observation);
  std::vector<Observation::Running> running;
  running.reserve(view.kernels.size());
  for (const RunningKernel& kernel : view.kernels) running.push_back(finder.find(kernel));
  observation.running = std::move(running);
}

}  // namespace streamjam::watched
