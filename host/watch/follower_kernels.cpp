// The part of a Follower that looks at the GPU.

#include <algorithm>

#include "host/analysis/program/completion.hpp"
#include "host/analysis/program/running_kernels.hpp"
#include "host/watch/follower.hpp"

namespace streamjam::watched {
namespace {

/// Whether the wait may be for many kernels, of which each ends in time.
bool may_be_a_backlog(const Finding& finding) {
  const NamedKernel& first = finding.kernels.front();
  return finding.kernels.size() > 1 || first.count > 1 || first.is_in_graph;
}

/// Such a launch holds a lock of the driver's that an attach needs.
bool has_full_queue(const Finding& finding) {
  return std::ranges::count(finding.causes, Cause::launch_queue_full) > 0;
}

}  // namespace

std::optional<Stamp> Follower::time_of_gpu_error() const {
  const auto incidents = observer_.reader.read_incidents();
  const auto error = std::ranges::find(incidents, IncidentKind::gpu_error, &Incident::kind);
  return error != incidents.end() ? std::optional(error->time) : std::nullopt;
}

/// A process that hangs or ends soon after the error gets one report of both.
bool Follower::tells_gpu_error() {
  if (!uses_cuda() || hang_ || report_.finding.verdict == Verdict::error) return false;
  const auto time = time_of_gpu_error();
  if (!time || stamp_now() < *time + (options_.timeout + std::chrono::seconds(1)).count()) return false;
  report_ = present_state();
  return true;
}

bool Follower::is_being_looked_at() {
  const bool is_looking = lookout_.is_looking();
  // The promise is renewed again and again, so that it runs out soon if streamjam is killed.
  constexpr Duration promise = std::chrono::seconds(1);
  if (GpuTrace* gpu = observer_.reader.gpu_trace())
    store(gpu->debugged_until, is_looking ? stamp_now() + promise.count() : 0);
  return is_looking;
}

void Follower::prepare_for_stall(const Observation& observation) {
  const Stamp half_time = options_.timeout.count() / 2;
  is_near_stall_ = false;
  if (!uses_cuda() || hang_ || observation.now < running_since_ + half_time) return;
  const auto hang = find_stall(observation, rules_, observation.now - half_time);
  is_near_stall_ = hang.has_value();
  if (!hang || !hang->finding.ends_at_kernel || !may_be_a_backlog(hang->finding) ||
      has_full_queue(hang->finding))
    return;
  if (!load(observer_.reader.trace().uses_cupti) && !time_of_gpu_error() &&
      std::ranges::none_of(hang->waits, [&](Stamp since) { return suppressed_.contains(since); }))
    lookout_.look_early(std::ranges::max(hang->waits));
}

bool Follower::see_kernels(Hang& hang, Observation& observation) {
  report_.kernel_view = {};
  if (!hang.finding.ends_at_kernel || time_of_gpu_error()) return true;
  if (load(observer_.reader.trace().uses_cupti)) {
    report_.kernel_view.obstacle =
        "run without CUPTI, which --cupti, --no-mutexes and profilers use, and which shuts out cuda-gdb and "
        "dumps";
    return true;
  }
  if (has_full_queue(hang.finding) && lookout_.would_attach()) {
    report_.kernel_view.obstacle =
        "cuda-gdb cannot attach while a launch waits for room; give --kill and '--debugger none', for a GPU "
        "core dump";
    return true;
  }
  const Stamp since = std::ranges::max(hang.waits);
  const auto view = lookout_.final_view(since, may_be_a_backlog(hang.finding));
  if (!view) return false;
  if (!view->obstacle.empty()) {
    report_.kernel_view = *view;
    return true;
  }

  join_to_launches(*view, observation);
  // Work that only seemed to be held up is no hang.
  const auto seen = find_hang(observation);
  const bool has_culprit = seen && seen->finding.ends_at_kernel;
  if (lookout_.has_moved(since, has_culprit ? seen->finding.kernels.front().seen : std::nullopt))
    return false;
  if (!seen && !lookout_.has_dumped()) return false;
  if (seen) hang = *seen;
  report_.kernel_view = *view;
  return true;
}

}  // namespace streamjam::watched
