#pragma once

#include "host/analysis/blame/execution.hpp"
#include "host/bench/timing_reader.hpp"
#include "host/trace/observer.hpp"

namespace streamjam {

/// Joins the histories of a command's processes, and the times of their GPU work, into one execution.
class ExecutionBuilder {
 public:
  /// Looking lines up takes time, so without `names_sites` no step has a site.
  explicit ExecutionBuilder(bool names_sites) : names_sites_(names_sites) {}

  /// The process must have started CUDA. `limits` are those of its GPU.
  void add_process(const watched::History& history, watched::Observer& observer, const ProcessTiming& timing,
                   const DeviceLimits& limits);
  blame::Execution finish() &&;

 private:
  /// Work whose step is not numbered yet.
  struct Unplaced {
    blame::Execution::Work work;
    Index thread = 0;
    Stamp entered = 0;
  };

  void add_names(watched::Observation& observation, watched::Observer& observer);
  void add_event(const watched::Event& event, watched::Observer& observer);
  void add_timed_work(const ProcessTiming& timing, const DeviceLimits& limits);
  Index site_of(watched::Id site, watched::Observer& observer);
  Index context_of(watched::Id domain);

  bool names_sites_;
  blame::Execution execution_;
  std::vector<Unplaced> unplaced_;
  Index processes_ = 0;
  std::map<std::pair<Index, watched::Id>, Index> contexts_;
  // These are of the process that is being added.
  Index first_thread_ = 0;
  Index first_stream_ = 0;
  std::map<watched::Id, Index> sites_;
};

}  // namespace streamjam
