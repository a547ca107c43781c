#pragma once

#include "common/driver/rules.hpp"
#include "host/analysis/predict/thread_order.hpp"

namespace streamjam::watched {

/// Something that one thread can keep from another.
struct Resource {
  enum class Kind : std::uint8_t {
    lock,
    gil,
    /// The end of the thread whose life is `object`.
    thread_end,
    /// The wake-up of a condition variable, a semaphore or a futex.
    wake_up,
    /// These two are of the domain `object`. A callback keeps the GPU's work from ending.
    gpu_work,
    driver_lock,
  };

  Kind kind = Kind::lock;
  std::uint64_t object = 0;
  std::uint32_t serial = 0;

  auto operator<=>(const Resource&) const = default;
};

/// A step that could block, with all that it keeps from others meanwhile.
struct Party {
  struct Kept {
    Resource resource;
    /// For a lock, the dependency that took it. For a wake-up, the dependency that gave it.
    Id through = no_id;
    bool is_shared = false;
    /// As in a Hold.
    bool has_waited = false;
    /// The thread that queued this callback holds the lock until the callback has ended. So it keeps the
    /// lock from others, but they do not wait for the callback itself.
    bool is_only_a_guard = false;
  };

  Id dependency = no_id;
  ThreadOrder::Moment moment;
  Resource wants;
  bool wants_shared = false;
  std::vector<Kept> keeps;
};

/// Only those that could be in some cycle: what each wants, another keeps, and the other way round.
std::vector<Party> find_parties(const Dependencies& dependencies, const Rules& rules, ThreadOrder& order);

}  // namespace streamjam::watched
