#pragma once

#include <functional>
#include <vector>

#include "common/driver/rules.hpp"
#include "common/finding/snapshot.hpp"
#include "host/analysis/diagnose/points.hpp"

namespace streamjam {

/// The wait graph of a snapshot, with the facts about its work that were worked out while building it.
struct Waits {
  /// The work that one thread put in one stream, as a range of Snapshot::work.
  struct Lane {
    Index stream = no_index;
    Index first = 0;
    Index end = 0;
  };

  /// Builds the graph. Both arguments must outlive this.
  Waits(const Snapshot& state, const Rules& driver_rules);

  /// The last work in a lane whose call returned before `time`, or no_index.
  [[nodiscard]] Index last_before(const Lane& lane, Ticket time) const;
  /// The first work in a lane whose call overlapped that of `work`, or no_index.
  [[nodiscard]] Index first_overlapping(const Lane& lane, const Snapshot::Work& work) const;
  /// Visits each other lane whose earlier work must finish before `work` starts, and passes the reason.
  void for_each_ordered_lane(const Snapshot::Work& work,
                             const std::function<void(const Lane&, const Need&)>& visit) const;
  /// The record of an event that returned at `time`, if it is pending, or no_index.
  [[nodiscard]] Index find_record(Index event, Ticket time) const;
  [[nodiscard]] std::optional<QueueKind> queue_of(const Snapshot::Work& work) const {
    return work.node == 0 ? rules.queue_of(work.traits) : std::nullopt;
  }
  /// Whether work is in its stream. A copy whose call waits for it is there before that call returns.
  [[nodiscard]] bool is_queued(const Snapshot::Work& work) const {
    return work.returned != never || work.has_started() ||
           (work.traits.kind == WorkKind::copy && rules.call_waits_for(work.traits.transfer));
  }
  /// Returns the point at which the work gives up its place in a hardware queue.
  [[nodiscard]] Point leaves_queue(Index work) const {
    return row_of(snapshot.work[work].traits.kind).blocks_queue_until_end ? points.ends(work)
                                                                          : points.starts(work);
  }
  /// Returns the points at which older work of other streams leaves the kind of queue that `work` needs.
  [[nodiscard]] std::vector<Point> queue_holders_ahead_of(const Snapshot::Work& work) const;
  [[nodiscard]] StreamKind kind_of(Index stream) const { return snapshot.streams[stream].traits.kind; }

  const Snapshot& snapshot;
  const Rules& rules;
  Points points;
  WaitGraph graph;
  std::vector<Lane> lanes;
  /// Indices into `lanes`: those of each stream, those that synchronize with the legacy stream, and those of
  /// the legacy stream itself.
  std::vector<std::vector<Index>> lanes_in;
  std::vector<Index> blocking_lanes;
  std::vector<Index> legacy_lanes;
  /// For each event, its pending records in order.
  std::vector<std::vector<Index>> records;

  // These two have an entry for each item of Snapshot::work.
  /// Something is known to keep this work from starting.
  std::vector<bool> is_held;
  /// This work does not report its end, and nothing holds it. So it has finished, or soon will.
  std::vector<bool> is_settled;
  /// The first work of each stream that holds a hardware queue, oldest first, for each kind of queue.
  std::array<std::vector<Index>, queue_kinds> queue_holders;
};

// Each of these adds one family of waits to the graph, and has its own file. They run in this order.

/// Flags, barriers, mutexes: what the program's own steps wait for.
void add_program_waits(Waits& waits);
/// Why work has not started: the order of streams, and hardware queues.
void add_stream_waits(Waits& waits);
/// Why a kernel that is free to start has not: SMs.
void add_sm_waits(Waits& waits);
/// Why work that nothing else holds has not started: calls that overlapped, or a queue shared long ago.
void add_race_waits(Waits& waits);
/// What a sync of a stream, an event or the device waits for.
void add_sync_waits(Waits& waits);
/// Why any other CUDA call has not returned.
void add_call_waits(Waits& waits);

/// Whether the need is for a lock, of a scenario or of a watched program.
inline bool is_for_a_lock(const Need& need, const Snapshot& snapshot) {
  return need.wait == Wait::mutex ||
         (need.wait == Wait::host && snapshot.host_waits[need.subject].ender != no_index &&
          row_of(snapshot.host_waits[need.subject].kind).ender == Ender::holder);
}

/// Whether this is a wait_value whose flag is not yet high enough.
inline bool waits_for_value(const Snapshot::Work& work) {
  return work.traits.kind == WorkKind::wait_value && work.progress == Snapshot::Progress::not_started;
}

/// The cause that goes with a call that waits for the whole GPU, or makes later work wait for it.
inline Cause cause_of_device_wait(Call call) {
  return row_of(call).first_use == FirstUse::loads_code ? Cause::lazy_loading : Cause::implicit_sync;
}

}  // namespace streamjam
