#pragma once

#include <array>
#include <atomic>
#include <cstdint>

#include "common/base/index.hpp"
#include "common/base/overlap.hpp"
#include "common/journal/tickets.hpp"

// The part of the journal that only the host touches. It is plain data, and all zeros at the start.
// Records that different threads write have a cache line each.
namespace streamjam {

/// Every access to the journal goes through these: another thread, process or the GPU may be writing.
template <typename Word>
Word load(const Word& word) {
  return std::atomic_ref(const_cast<Word&>(word)).load(std::memory_order_acquire);
}

template <typename Word>
void store(Word& word, std::type_identity_t<Word> value) {
  std::atomic_ref(word).store(value, std::memory_order_release);
}

/// Nanoseconds on the monotonic clock, which all processes share.
using Stamp = std::uint64_t;

inline Stamp stamp_now() {
  return static_cast<Stamp>(Duration(Clock::now().time_since_epoch()).count());
}

inline void store_if_later(Ticket& word, Ticket ticket) {
  for (Ticket seen = load(word);
       seen < ticket && !std::atomic_ref(word).compare_exchange_weak(seen, ticket);) {
  }
}

/// Whether a counter that wraps around has reached `number`.
inline bool reached(std::uint32_t counter, std::uint32_t number) {
  return static_cast<std::int32_t>(counter - number) >= 0;
}

enum class Phase : std::uint8_t { setting_up, running, completed, failed };

struct alignas(64) RunRecord {
  Phase phase;
  /// Set before the pool starts if steps and kernels are to wait for a replay's cues.
  bool is_gated;
  /// The child sets `is_ready` when its threads could start. They start once the parent has cleared
  /// `is_held`.
  bool is_ready;
  bool is_held;
  std::uint32_t failure_claimed;
  Stamp started;
  Stamp ended;
  /// How the kernels overlapped, by CUPTI. It is set when a run that traces its kernels has completed.
  Overlap traced;
  /// These three are valid once the phase is `failed`. The op is no_index if no step was to blame.
  Index failed_op;
  std::array<char, 64> error_name;
  std::array<char, 512> error_message;
};

/// What a thread, or the callbacks of one lane, are doing.
struct alignas(64) ActorRecord {
  /// Goes up by one when the actor enters a step and when it leaves it, so it is odd inside a step. The
  /// fields up to `record` are valid only then.
  std::uint64_t turns;
  std::uint32_t op;
  std::uint32_t call;
  std::uint64_t ordinal;
  /// When it entered its CUDA call, or 0 while it waits for room in its lane's ring.
  Ticket entered;
  /// For an event sync: the ticket at which the event's latest cudaEventRecord returned.
  Ticket record;

  /// The watchdog copies `turns` here once the actor has been blocked in that step for
  /// ProgressTracker::dwell. An `await_blocked` step waits for that.
  std::uint64_t blocked_turn;
  /// In a replay, the actor may begin a step while `turns` is below this. `never` lets it run freely.
  std::uint64_t gate;
  /// How many StepSpans the actor has begun.
  std::uint64_t spans;
  std::int32_t thread_id;
  std::uint32_t ended;
};

/// When a step was performed, or when a whole callback ran. `end` is 0 until it has ended.
struct StepSpan {
  std::uint32_t op;
  /// What the op's lane had been given before.
  std::uint32_t kernels_before;
  std::uint32_t callbacks_before;
  Stamp begin;
  Stamp end;
};

/// One call that put work in a lane.
struct Submission {
  std::uint32_t op;
  std::uint32_t call;
  std::uint64_t ordinal;
  /// How many launches this stands for, which is more than 1 for a Streak. All but the last of them count as
  /// having returned at `entered`.
  std::uint32_t count;
  std::uint32_t kernels_before;
  std::uint32_t callbacks_before;
  /// In a Streak: 0 if each launch is the op's next execution, and 1 if each is the same execution of the
  /// next op.
  std::uint32_t op_stride;
  Ticket entered;
  /// `never` while the call is still inside the driver.
  Ticket returned;
  /// For an event wait: the ticket at which the event's latest cudaEventRecord returned.
  Ticket record;
};

struct alignas(64) LaneRecord {
  /// The number of the next submission. Numbers may be skipped, over slots whose work has finished.
  std::uint64_t submitted;
};

struct alignas(64) OpRecord {
  /// How often the op has done its work.
  std::uint64_t executions;
};

struct alignas(64) SyncRecord {
  /// A sync has shown that all work whose call returned before this ticket has finished.
  Ticket finished_until;
};

struct alignas(64) EventRecord {
  /// Each is the ticket at which a cudaEventRecord of this event returned. `recorded` is for the latest one,
  /// and `finished` for the latest one that a sync has seen complete.
  Ticket recorded;
  Ticket finished;
};

}  // namespace streamjam
