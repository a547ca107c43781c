#pragma once

#include <map>
#include <optional>

#include "host/probe/experiment.hpp"

namespace streamjam::probe {

/// The parts of a call's rule that an experiment could show.
struct MeasuredCall {
  std::optional<Lock> needs;
  std::optional<Lock> holds;
  std::optional<DeviceWait> device_wait;
};

struct Measured {
  /// By their keys in a profile.
  std::map<std::string, std::uint64_t, std::less<>> numbers;
  std::map<Call, MeasuredCall> calls;
  std::optional<bool> work_locks_its_stream;
};

/// A call that shows no progress for this long counts as blocked.
inline constexpr Duration usual_timeout = std::chrono::milliseconds(200);

/// The two below, after the device's own limits.
Measured measure(const RunExperiment& run, const DeviceLimits& device, const Profile& likely);

/// Queues, kernels at once, staging memory, callbacks and streams.
void measure_limits(const RunExperiment& run, Measured& measured);

/// Which calls wait for the GPU, and which stop other threads. It needs the limits. `likely` only decides
/// which calls are tried in one process, and in what order.
void measure_calls(const RunExperiment& run, const Profile& likely, Measured& measured);

/// A profile's document, in which all that was not measured is assumed to be as in the default profile.
Node profile_of(const Measured& measured, const std::string& gpu);

}  // namespace streamjam::probe
