#include "host/analysis/blame/phase.hpp"

#include <algorithm>
#include <map>
#include <unordered_map>

#include "common/driver/rules.hpp"

namespace streamjam::blame {
namespace {

using Step = Execution::Step;

Index count_launches(const Execution& execution) {
  return static_cast<Index>(std::ranges::count_if(execution.steps, &Step::launches));
}

bool sets_up(const Step& step) {
  return !step.wait && (is_first_use(step.call) || step.call == Call::allocate ||
                        row_of(step.call).role == CallRole::creates_stream);
}

/// The launches that the program does not yet know to have finished.
class Unawaited {
 public:
  explicit Unawaited(const Execution& execution) : execution_(execution) {}

  /// Returns whether the step told the program that some have.
  bool follow(Index index) {
    const Step& step = execution_.steps[index];
    if (step.wait || step.is_poll) return false;
    if (step.launches()) by_stream_[step.stream] = {index, index};
    if (step.queued == WorkKind::record) records_[step.end] = index;
    if (step.queued == WorkKind::wait_event) hand_on(step, index);
    if (step.queued == WorkKind::copy && by_stream_.contains(step.stream))
      by_stream_[step.stream].last = index;
    const CallRow& row = row_of(step.call);
    if (row.waits_for == SyncScope::device || row.role == CallRole::frees_memory)
      return drop([&](Index stream) { return execution_.streams[stream].context == step.context; });
    const bool waits = row.role == CallRole::syncs || row.role == CallRole::polls;
    if (waits && step.record != 0) return by_stream_.erase(stream_ended_by_record(step)) > 0;
    const bool ends_stream = waits || step.is_blocking_copy() || step.queued == WorkKind::callback;
    if (!ends_stream || step.stream == no_index) return false;
    const auto& synced = execution_.streams[step.stream];
    return drop([&](Index stream) {
      const auto& other = execution_.streams[stream];
      return stream == step.stream ||
             (other.context == synced.context && Rules::sync_covers(synced.kind, other.kind));
    });
  }

  [[nodiscard]] Index any_launch() const {
    return by_stream_.empty() ? no_index : by_stream_.begin()->second.launch;
  }

 private:
  struct Pending {
    Index launch = 0;
    /// The stream's last step that queued anything to wait for.
    Index last = 0;
  };

  template <typename Covers>
  bool drop(Covers covers) {
    return std::erase_if(by_stream_, [&](const auto& entry) { return covers(entry.first); }) > 0;
  }

  /// The stream of the event that the step waits for, if its record came after all that stream's work.
  [[nodiscard]] Index stream_ended_by_record(const Step& step) const {
    const auto record = records_.find(step.record);
    if (record == records_.end()) return no_index;
    const auto pending = by_stream_.find(execution_.steps[record->second].stream);
    return pending != by_stream_.end() && pending->second.last < record->second ? pending->first : no_index;
  }

  void hand_on(const Step& step, Index index) {
    const auto earlier = by_stream_.extract(stream_ended_by_record(step));
    if (earlier) by_stream_[step.stream] = {earlier.mapped().launch, index};
  }

  const Execution& execution_;
  std::map<Index, Pending> by_stream_;
  std::unordered_map<Stamp, Index> records_;
};

}  // namespace

Index launches_in_start_up(const Execution& execution) {
  constexpr Stamp long_pause = 5'000'000;
  const Index most = count_launches(execution) / 4;
  Index launches = 0;
  Index start_up = 0;
  Stamp busy_until = 0;
  bool is_setting_up = false;
  auto work = execution.work.begin();
  for (Index index = 0; index < execution.steps.size() && launches <= most; ++index) {
    const Step& step = execution.steps[index];
    const bool is_idle = step.begin >= busy_until;
    if (step.launches() && is_idle && (is_setting_up || step.begin > busy_until + long_pause)) {
      start_up = launches;
      is_setting_up = false;
    }
    is_setting_up |= is_idle && sets_up(step);
    if (step.launches()) ++launches;
    if (step.queued) busy_until = std::max(busy_until, step.end);
    for (; work != execution.work.end() && work->step == index; ++work)
      busy_until = std::max(busy_until, work->end);
  }
  return start_up;
}

Phase measured_phase(const Execution& execution, Index start_up) {
  const Index launches = count_launches(execution);
  start_up = std::min(start_up, launches / 2);
  Phase phase{.launches = launches - start_up};
  Unawaited unawaited(execution);
  auto work = execution.work.begin();
  Index launched = 0;
  for (Index index = 0; index < execution.steps.size(); ++index) {
    const Step& step = execution.steps[index];
    if (step.launches() && launched++ == start_up) phase.begin = step.begin;
    if (unawaited.follow(index) || step.launches()) phase.end = std::max(phase.end, step.end);
    for (; work != execution.work.end() && work->step == index; ++work) {
      if (work->kind == WorkKind::callback) phase.end = std::max(phase.end, work->end);
    }
  }
  phase.unawaited_step = unawaited.any_launch();
  return phase;
}

}  // namespace streamjam::blame
