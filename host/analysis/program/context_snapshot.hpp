#pragma once

#include <deque>
#include <map>
#include <string>
#include <vector>

#include "common/driver/rules.hpp"
#include "common/finding/snapshot.hpp"
#include "host/analysis/program/host_waits.hpp"

namespace streamjam::watched {

/// Turns what was observed of one CUDA context, with its green contexts, into a Snapshot for the diagnosis.
/// Only callbacks report their progress. All other work is `unseen` until a guess says which of it is
/// running.
class ContextSnapshot {
 public:
  /// A thread counts as waiting once it has done so for `dwell`. The observation must outlive this. A lock
  /// whose holder is the waiter or is gone counts as stuck once the wait is older than `given_up`, or sooner
  /// if nothing is left that could unlock it.
  ContextSnapshot(const Observation& observed, const Rules& driver_rules, Id domain, Duration dwell,
                  Stamp given_up = 0);
  ContextSnapshot(const ContextSnapshot&) = delete;
  ContextSnapshot& operator=(const ContextSnapshot&) = delete;
  ~ContextSnapshot() = default;

  [[nodiscard]] Id domain() const { return domain_; }

  const Observation& observation;
  const Rules& rules;
  const HostWaits host_waits;
  Snapshot snapshot;
  /// By the snapshot's work.
  std::vector<const Entry*> entries;
  /// By its actors. no_id for a thread that stayed in the parent process.
  std::vector<Id> threads;
  /// By its streams. The first is no stream, and stands in for calls that name none.
  std::vector<Id> streams;

 private:
  std::string_view keep(std::string text);
  [[nodiscard]] Snapshot::Place place_of(Id site) const;
  [[nodiscard]] bool is_behind_a_free(const Entry& entry) const;
  [[nodiscard]] Call call_of(const Entry& entry) const;
  [[nodiscard]] const Entry* blocked_call(Id thread) const;
  Index stream_at(Id stream);
  Index actor_at(Id thread);
  void add_lane(const std::vector<const Entry*>& lane);
  void describe_call(Id thread, const Entry& call);
  void describe_host_wait(Id thread, Stamp given_up);
  Index holder_at(const HostWaits::Blocker& blocker, const Observation::Wait& wait);
  void describe_callback(Id thread);

  Id domain_;
  Duration dwell_;
  /// What the snapshot's strings view.
  std::deque<std::string> texts_;
  std::map<Id, Index> stream_places_;
  std::map<Id, Index> actor_places_;
  Index lanes_ = 0;
};

}  // namespace streamjam::watched
