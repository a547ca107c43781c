#pragma once

#include <map>

#include "common/driver/rules.hpp"
#include "host/analysis/blame/execution.hpp"
#include "host/analysis/blame/periods.hpp"

namespace streamjam::blame {

/// Explains why work that had been queued did not start.
class GpuDelays {
 public:
  /// Both must outlive this.
  GpuDelays(const Execution& execution, const Rules& rules);

  /// Charges all the time from `since` until the work started.
  void explain(Index work, Stamp since, Ledger& ledger) const;

  struct Hindrance {
    Reason reason;
    /// 0 if there is none.
    Stamp until = 0;
  };
  /// The work of other threads and streams that is ordered before `step` by its stream, and that had
  /// ended by `moment`.
  [[nodiscard]] Hindrance ordered_before(const Execution::Step& step, Stamp moment) const;
  /// Whether a launch would have found its stream's queue full.
  [[nodiscard]] bool has_full_queue(const Execution::Step& step) const;

 private:
  /// Indices of work, in the order of their ends.
  using ByEnd = std::vector<Index>;

  struct Device {
    Periods has_no_room;
    Periods has_most_kernels;
    Periods copies;
    std::map<Index, Periods> used_by_process;
  };

  void index_streams();
  void index_devices();
  void index_queues();
  [[nodiscard]] const Execution::Work* last_ended(const ByEnd& list, const Execution::Step& step,
                                                  Stamp moment) const;
  [[nodiscard]] Hindrance in_shared_queue(Index work) const;
  [[nodiscard]] Hindrance behind_first_launch(Index work) const;
  [[nodiscard]] bool is_time_sliced(const Execution::Work& work, Interval wait) const;

  const Execution& execution_;
  const Rules& rules_;
  std::vector<ByEnd> by_stream_;
  /// By context.
  std::map<Index, ByEnd> legacy_work_;
  std::map<Index, ByEnd> blocking_work_;
  std::map<Index, std::vector<Index>> first_launches_;
  std::map<std::uint16_t, Device> devices_;
  /// For each piece of work, the one that left its hardware queue just before it, or no_index.
  std::vector<Index> ahead_in_queue_;
};

}  // namespace streamjam::blame
