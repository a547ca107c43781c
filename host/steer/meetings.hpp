#pragma once

#include "host/analysis/predict/thread_order.hpp"
#include "host/steer/survey.hpp"

namespace streamjam::steer {

/// Works out when one thread should be held, and for how long, so that another gets to its place meanwhile.
class Meetings {
 public:
  struct Meeting {
    Hold hold;
    /// How near the two came by themselves.
    Duration gap{};
  };

  /// `course` must outlive this.
  explicit Meetings(const Course& course) : course_(course), order_(course.dependencies) {}

  /// `at` and `until` are places of the course. Nothing if no two threads can be at them together.
  std::optional<Meeting> between(Index at, Index until, bool lingers);

 private:
  bool can_meet(const watched::Event& one, const watched::Event& other);
  /// How many arrivals come before the best one to hold, if `held` is to meet `other`.
  std::uint64_t arrivals_to_pass(const Course::Visits& visits, const watched::Event& held,
                                 const watched::Event& other);

  const Course& course_;
  watched::ThreadOrder order_;
};

}  // namespace streamjam::steer
