#pragma once

#include <map>
#include <set>

#include "host/analysis/predict/dependencies.hpp"
#include "host/analysis/program/process_report.hpp"
#include "host/steer/hold.hpp"
#include "host/trace/observer.hpp"

namespace streamjam::steer {

/// What one process did in one run, by place.
struct Course {
  struct Visits {
    Hold::Point point;
    /// In the order in which they began.
    std::vector<watched::Event> events;
    /// No earlier run had reached this place.
    bool is_new = false;
    /// The time of the process's first step, and by site, how many arrivals there were in the whole run.
    Stamp origin = 0;
    std::map<watched::Id, std::uint64_t> totals;

    /// How many arrivals there were before that time. In a pause between arrivals this is exact. In a stream
    /// of them it is low, since only some are sampled.
    [[nodiscard]] std::uint64_t arrivals_before(Stamp time) const;
  };

  /// In the order in which they were first reached. Each has at least one event.
  std::vector<Visits> places;
  watched::Dependencies dependencies;
  std::vector<Prediction> predictions;
  Environment environment;
};

/// The places that the runs so far have reached, and the stacks that lead to each.
class Survey {
 public:
  Course add(const watched::History& history, watched::Observer& observer, const ProcessReport& report);

  /// The point's place, or nullptr. That of a replay may have moved to other lines.
  [[nodiscard]] const Place* find(const Hold::Point& point) const;
  /// If a replay's function has gained calls like the point's, any of them may be the one that was meant.
  /// These are the ones that find does not return.
  [[nodiscard]] std::vector<Place> rivals_of(const Hold::Point& point) const;
  /// The innermost line of each place that is like this one.
  [[nodiscard]] std::set<int> lines_like(const Place& place) const;
  /// `place` must be one that find has returned.
  [[nodiscard]] const std::set<std::uint64_t>& fingerprints_of(const Place& place) const {
    return places_.at(place);
  }
  [[nodiscard]] const auto& places() const { return places_; }

 private:
  const Place& learn(watched::Id site, watched::Observer& observer);
  /// A known place with the same callers. If there is none, one that differs only in lost callers, unless
  /// there are several such ways to the call. Otherwise nullptr.
  [[nodiscard]] const Place* with_callers_of(const Place& place) const;

  std::map<Place, std::set<std::uint64_t>> places_;
  std::map<std::uint64_t, const Place*> by_fingerprint_;
  std::set<const Place*> had_events_;
};

}  // namespace streamjam::steer
