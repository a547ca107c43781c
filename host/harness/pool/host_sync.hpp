#pragma once

#include <condition_variable>
#include <cstdint>
#include <functional>
#include <mutex>
#include <vector>

#include "common/journal/journal.hpp"

namespace streamjam {

/// Thrown out of a step once the watchdog has ended the run, with Journal::release.
struct Released {};

/// The waits that a scenario's host steps make. Each keeps its state in the journal, where the watchdog
/// can see it, and throws Released when the run is ended.
class HostSync {
 public:
  explicit HostSync(const Journal& journal);

  void lock(Index mutex);
  /// Call this once the journal shows that the lock step has ended. Any sooner, the actor would seem to wait
  /// for itself.
  void show_owner(Index mutex, Index actor) const { store(journal_.mutex_owners[mutex], actor + 1); }
  void unlock(Index mutex);
  /// Waits until every party has arrived `generation` times.
  void meet(Index barrier, std::uint64_t generation);
  void await(Index flag, std::uint64_t target);
  /// Wakes the flag's waiters. Call it after a host step has raised the flag.
  void wake_waiters(Index flag);
  void await_blocked(const Plan::ThreadGroup& group) const;
  void sleep(Duration time) const;
  void spin(Duration time) const;
  /// Waits for something that sends no signal, such as a write by the GPU.
  void poll(const std::function<bool()>& is_done) const;

  void throw_if_released() const {
    if (journal_.is_released()) [[unlikely]] {
      throw Released();
    }
  }

 private:
  struct Gate {
    std::mutex mutex;
    std::condition_variable changed;
    std::uint64_t arrivals = 0;
    bool is_locked = false;
  };

  template <typename Condition>
  void wait(Gate& gate, std::unique_lock<std::mutex>& lock, Condition is_open) const;

  const Journal& journal_;
  std::vector<Gate> mutexes_;
  std::vector<Gate> barriers_;
  std::vector<Gate> flags_;
  /// For each flag, whether the GPU raises it. The GPU cannot wake a thread, so such a flag must be polled.
  std::vector<bool> gpu_raises_;
};

}  // namespace streamjam
