#pragma once

#include <map>
#include <optional>
#include <vector>

#include "host/explore/precedence_graph.hpp"
#include "host/explore/users.hpp"

namespace streamjam::explore {

/// Proves, without a search, that one thing comes before another in every schedule and every round.
class Precedence {
 public:
  using Phase = PrecedenceGraph::Phase;

  struct Moment {
    const Op& op;
    Phase phase;
  };

  /// If `is_on` is false, nothing is ever proved.
  Precedence(const Plan& plan, bool is_on);

  /// Whether, each time `later` happens, `earlier` has happened in as great a share of its executions, except
  /// for at most `slack` of them. False means "not proved". The effort of all calls together is bounded.
  ///
  /// A stream-ordered allocation `ends`, and a stream-ordered free `starts`, when its stream gets to it.
  bool is_after(Moment later, Moment earlier, std::uint64_t slack = 0);

  /// Whether every execution of `step` has returned before `later` begins.
  bool is_over_before(const Op& step, const Op& later);

 private:
  class PathSearch;

  const PrecedenceGraph& graph();
  /// A *join* is a wait that consumes all that several steps raise, where none of them can raise for the next
  /// wait before this one has ended. None can then make up for another, so the wait comes after each of them.
  /// This turns the joins among the graph's `one_of` into arcs, and returns whether it found any.
  bool add_joins(PrecedenceGraph& graph);

  const Plan& plan_;
  std::uint64_t effort_left_;
  /// Built at the first question.
  std::optional<PrecedenceGraph> graph_;
  /// By the later op and then by the step: the answers of is_over_before.
  std::map<Index, std::vector<bool>> over_before_;
  /// By stream, the threads that use it. By event, the threads and the streams that record it.
  std::vector<Users> in_stream_;
  std::vector<Users> recording_threads_;
  std::vector<Users> recording_streams_;
};

}  // namespace streamjam::explore
