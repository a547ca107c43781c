#pragma once

#include "host/attach/remote_python.hpp"
#include "host/attach/unwinder.hpp"
#include "host/trace/observation.hpp"

namespace streamjam::watched {

/// Makes observations of a process that has no trace, from its threads' stacks and system calls.
///
/// Each thread's site is its index. A thread in CUDA has one call, which says nothing but that. All waits and
/// calls have stamps that are long past.
class Sampler {
 public:
  /// `symbols` must outlive this.
  Sampler(pid_t id, Symbols& symbols) : process(id, symbols), python(process), unwinder_(process) {}

  /// Pauses the process for a moment, as PausedThreads does. A thread that has gone to sleep many times since
  /// the last observation is in no lasting wait for another thread, and so counts as running.
  Observation observe(bool spares_sleepers);

  const RemoteProcess process;
  const RemotePython python;

 private:
  /// What is read of a thread while the process is paused.
  struct Sample {
    pid_t id = 0;
    /// In a container, the process has other ids for its threads.
    pid_t own_id = 0;
    std::optional<SystemCall> call;
    CallStack stack;
    bool has_been_busy = false;
    /// From 16 bytes before the futex that it waits on.
    std::array<std::int32_t, 12> around_futex{};
  };

  std::vector<Sample> take_samples(bool spares_sleepers);
  void describe_wait(const Sample& sample, Id index, Observation& observation) const;
  void describe_futex_wait(const Sample& sample, const SystemCall& call, Id index,
                           Observation& observation) const;

  Unwinder unwinder_;
  pid_t holder_of_gil_ = 0;
  /// How often each thread had gone to sleep at the last observation.
  std::map<pid_t, std::int64_t> sleeps_;
};

}  // namespace streamjam::watched
