#pragma once

#include <cstdint>
#include <functional>
#include <set>
#include <string>
#include <vector>

#include "common/finding/finding.hpp"
#include "common/plan/cue.hpp"
#include "common/plan/plan.hpp"

namespace streamjam {

/// How far a search has got.
struct SearchProgress {
  Duration elapsed{};
  std::uint64_t states = 0;
  /// Every schedule has been followed for this many moves.
  std::uint64_t depth = 0;
  std::uint64_t random_schedules = 0;
};

struct ExploreOptions {
  /// What the search still looks for after it has found a failure.
  enum class Aim : std::uint8_t {
    /// Nothing, if the failure is a deadlock.
    verdict,
    /// A shorter schedule, with a bounded effort.
    shortest_schedule,
    /// A shorter schedule, and also one that completes.
    explanation,
    /// A shorter schedule and one that completes, with all of the remaining budget.
    full_explanation,
    every_outcome,
  };

  Aim aim = Aim::explanation;
  Duration time_budget = std::chrono::seconds(10);
  std::uint64_t memory_budget = 1ULL << 30U;
  std::uint64_t seed = 1;
  /// Called now and then. The search stops if it returns false.
  std::function<bool(const SearchProgress&)> keep_going = [](const SearchProgress&) { return true; };
};

/// Which schedules go wrong.
enum class Extent : std::uint8_t { none, some, all, unknown };

constexpr std::string_view name_of(Extent value) {
  switch (value) {
    case Extent::none: return "none";
    case Extent::some: return "some";
    case Extent::all: return "all";
    case Extent::unknown: return "unknown";
  }
  return {};
}

/// What a search covered, and the schedule behind its finding.
struct Exploration {
  struct Step {
    std::string who;
    std::string does;
    int line = 0;
    Cue cue;
    /// The thread that performed the step, or that queued the callback or the work.
    std::string thread;
  };

  Extent failing = Extent::unknown;
  bool covered_all = false;
  /// The verdicts with which schedules were seen to end.
  std::set<Verdict> outcomes;
  /// How many states the exhaustive searches visited, and how many moves deep the unfolded one got.
  std::uint64_t states = 0;
  std::uint64_t depth = 0;
  std::uint64_t random_schedules = 0;

  /// For a search that was not decided, in words: why it is large, what is known of smaller versions of the
  /// scenario, and what to try next. Each may be empty.
  std::string obstacle;
  std::string smaller_versions;
  std::string next_step;

  /// No schedule shows this verdict and these causes in fewer moves, apart from last steps that only block.
  bool is_shortest = false;
  /// The end of the schedule, after `steps_left_out` others.
  std::vector<Step> steps;
  std::uint64_t steps_left_out = 0;
  /// The same steps as cues. If the schedule stops where a deadlock has formed, these go on from there.
  std::vector<Cue> replay;
  /// The schedule depends on a choice that the driver makes, so a replay on a GPU may not follow it.
  bool rests_on_driver = false;
};

struct Explored {
  Finding finding;
  Exploration exploration;
};

/// Tries the plan's schedules on the model. The verdict is `completes` only if every one was covered.
Explored explore_schedules(const Plan& plan, const ExploreOptions& options);

}  // namespace streamjam
