#include "host/explore/explore.hpp"

#include <array>
#include <new>

#include "common/text/format.hpp"
#include "common/text/units.hpp"
#include "host/explore/counterexample.hpp"
#include "host/explore/folded_search.hpp"
#include "host/explore/hazards.hpp"
#include "host/explore/promises.hpp"
#include "host/explore/random_search.hpp"
#include "host/explore/rolled_up_search.hpp"
#include "host/explore/shortening.hpp"

namespace streamjam {
namespace {

using explore::Schedule;
using Aim = ExploreOptions::Aim;

/// Divides the effort among the searches. The exhaustive one gives proofs and short schedules. The folded and
/// the rolled-up ones give proofs for long loops. The random ones find hangs in scenarios too large for the
/// others.
class Explorer {
 public:
  Explorer(const Plan& plan, explore::Semantics semantics, const ExploreOptions& options,
           Clock::time_point began)
      : plan_(plan),
        semantics_(semantics),
        options_(options),
        began_(began),
        reduction_(plan, true),
        rolled_up_(plan, semantics, options.memory_budget / 2),
        folded_(plan, semantics, reduction_, options.memory_budget / (rolled_up_.can_go_on() ? 4 : 2)),
        exhaustive_(plan, semantics, reduction_,
                    options.memory_budget / (folded_.can_go_on() || rolled_up_.can_go_on() ? 2 : 1)),
        random_(plan, semantics, reduction_, options.seed),
        openings_(plan, semantics, reduction_, options.seed, explore::RandomSearch::Reach::openings) {}

  Explored run() {
    search({.rolled_up = 16, .folded = 16, .exhaustive = 8, .random = 1, .openings = 2}, without_limit,
           [&] { return worst_.has_value(); });
    const auto has_only_error = [&] { return worst_ && worst_->verdict == Verdict::error; };
    search({.folded = 1, .exhaustive = 2, .random = 1}, effort_for_shorter,
           [&] { return !has_only_error(); });
    // Once the verdict is in hand, a bounded effort goes to a shorter schedule, and to one that completes.
    if (worst_) search({.exhaustive = 1}, effort_for_shorter, [&] { return is_nearest_; });
    Explored explored = worst_ ? explain(*worst_) : Explored();
    const bool wants_extent = options_.aim != Aim::verdict && options_.aim != Aim::shortest_schedule;
    if (worst_ && wants_extent) settle_extent();
    if (options_.aim == Aim::every_outcome) search({.exhaustive = 1}, without_limit, [] { return false; });
    if (worst_ && worst_->verdict != explored.finding.verdict) explored = explain(*worst_);

    Exploration& exploration = explored.exploration;
    exploration.covered_all = has_covered_all();
    exploration.states = states();
    exploration.depth = exhaustive_.depth();
    exploration.random_schedules = random_.schedules();
    exploration.failing = extent();
    exploration.outcomes = outcomes_;
    if (!worst_ && has_covered_all()) exploration.outcomes = {Verdict::completes};
    if (!worst_ && !has_covered_all()) {
      explored.finding = {.verdict = Verdict::inconclusive, .reason = reason()};
      exploration.obstacle = obstacle();
    }
    return explored;
  }

 private:
  static constexpr auto without_limit = std::numeric_limits<std::uint64_t>::max();
  static constexpr std::uint64_t effort_for_shorter = 200'000;
  static constexpr std::uint64_t effort_for_extent = 1'000'000;
  static constexpr std::uint64_t effort_for_long_schedule = 2'000'000;

  struct Shares {
    std::uint64_t rolled_up = 0;
    std::uint64_t folded = 0;
    std::uint64_t exhaustive = 0;
    std::uint64_t random = 0;
    std::uint64_t openings = 0;
  };

  Explored explain(const Schedule& schedule) {
    if (options_.aim == Aim::verdict) return explore::counterexample(plan_, schedule);
    const auto effort = options_.aim == Aim::full_explanation
                            ? options_.memory_budget / 2 / explore::bytes_per_move
                            : effort_for_shorter;
    return explore::shortest_counterexample(plan_, reduction_, schedule,
                                            {effort, [&] { return has_budget(); }});
  }

  void settle_extent() {
    const auto is_known = [&] { return extent() != Extent::unknown; };
    // The first random schedules are the likeliest to complete, and get what it takes to run every step.
    constexpr std::uint64_t moves_per_execution = 4;
    std::uint64_t moves = 0;
    for (const Op& op : plan_.ops) moves += op.total * (queues_work(op.kind) ? moves_per_execution : 1);
    if (moves < effort_for_long_schedule)
      search({.random = 1}, effort_for_long_schedule, [&] { return is_known() || random_.schedules() > 1; });
    const auto most = options_.aim == Aim::explanation ? effort_for_extent : without_limit;
    search({.folded = 4, .exhaustive = 4, .random = 1}, most, is_known);
  }

  /// The searches get effort in the ratio of their shares, and `most` in all.
  void search(Shares shares, std::uint64_t most, const std::function<bool()>& is_done) {
    struct Turn {
      explore::Search* search;
      std::uint64_t share;
      std::uint64_t spent = 0;
    };
    std::array turns{Turn{&rolled_up_, shares.rolled_up}, Turn{&folded_, shares.folded},
                     Turn{&exhaustive_, shares.exhaustive}, Turn{&random_, shares.random},
                     Turn{&openings_, shares.openings}};
    for (std::uint64_t spent = 0; spent < most && !is_done() && !has_covered_all() && has_budget();) {
      Turn* due = nullptr;
      for (Turn& turn : turns) {
        if (turn.share == 0 || !turn.search->can_go_on()) continue;
        if (due == nullptr || turn.spent * due->share < due->spent * turn.share) due = &turn;
      }
      if (due == nullptr) return;
      const auto before = due->search->effort();
      note(due->search->step(), due->search == &exhaustive_);
      due->spent += due->search->effort() - before;
      spent += due->search->effort() - before;
    }
  }

  /// Records how a schedule ended. One hang decides the verdict, as it does among the tries of `run`.
  void note(std::optional<Schedule> schedule, bool is_nearest) {
    if (!schedule) return;
    outcomes_.insert(schedule->verdict);
    if (schedule->verdict == Verdict::completes) return;
    // A run names a deadlock once it is certain, even if another thread is on its way to an error.
    if (options_.aim == Aim::every_outcome && !outcomes_.contains(Verdict::deadlock) &&
        explore::ends_in_deadlock(plan_, schedule->walk))
      outcomes_.insert(Verdict::deadlock);
    if (worst_ && schedule->verdict == worst_->verdict) {
      is_nearest_ |= is_nearest;
      if (schedule->length < worst_->length) worst_ = std::move(schedule);
    } else if (!worst_ || schedule->verdict == Verdict::deadlock) {
      worst_ = std::move(schedule);
      is_nearest_ = is_nearest;
    }
  }

  [[nodiscard]] bool has_covered_all() const {
    return exhaustive_.has_covered_all() ||
           (!worst_ && (folded_.proves_that_all_complete() || rolled_up_.proves_that_all_complete()));
  }

  [[nodiscard]] std::uint64_t states() const {
    return exhaustive_.states() + folded_.states() + rolled_up_.states();
  }

  [[nodiscard]] Extent extent() const {
    if (!worst_) return has_covered_all() ? Extent::none : Extent::unknown;
    if (outcomes_.contains(Verdict::completes)) return Extent::some;
    return has_covered_all() || folded_.proves_that_none_completes() ? Extent::all : Extent::unknown;
  }

  bool has_budget() {
    const auto now = Clock::now();
    if (now >= next_report_) {
      next_report_ = now + std::chrono::milliseconds(20);
      was_stopped_ = was_stopped_ ||
                     !options_.keep_going({now - began_, states(), exhaustive_.depth(), random_.schedules()});
    }
    return !was_stopped_ && now - began_ < options_.time_budget;
  }

  [[nodiscard]] std::string reason() const {
    if (was_stopped_) return "interrupted";
    const auto memory = exhaustive_.is_out_of_memory() ? " and " + show_size(options_.memory_budget) : "";
    const auto* suspicion =
        folded_.is_confirming() ? " before a likely hang at the end of a long loop was confirmed" : "";
    return text("the budget of {}{} ran out{}", show_time(options_.time_budget), memory, suspicion);
  }

  [[nodiscard]] std::string obstacle() const {
    if (semantics_.only_promised_progress)
      return "under this profile, any call or work may be the last that CUDA lets through";
    if (!reduction_.obstacle().empty()) return reduction_.obstacle();
    return "one order of events is enough, but its loops have to be run round by round";
  }

  const Plan& plan_;
  explore::Semantics semantics_;
  const ExploreOptions& options_;
  Clock::time_point began_;
  Clock::time_point next_report_ = began_;
  explore::Reduction reduction_;
  explore::RolledUpSearch rolled_up_;
  explore::FoldedSearch folded_;
  explore::ExhaustiveSearch exhaustive_;
  explore::RandomSearch random_;
  explore::RandomSearch openings_;
  std::set<Verdict> outcomes_;
  std::optional<Schedule> worst_;
  /// No schedule with the verdict of `worst_` gets to its very end in fewer moves.
  bool is_nearest_ = false;
  bool was_stopped_ = false;
};

Explored explore_within_budget(const Plan& plan, const ExploreOptions& options) {
  if (explore::cannot_go_wrong(plan))
    return {.exploration = {.failing = Extent::none, .covered_all = true, .outcomes = {Verdict::completes}}};
  const auto began = Clock::now();
  Explored explored = Explorer(plan, {}, options, began).run();
  const Verdict verdict = explored.finding.verdict;
  // A hang that happens even when the GPU starts all the work that it can has a more specific cause, so we
  // search for those first.
  if (plan.rules.profile().work_always_starts || !explore::may_need_more_than_promised(plan) ||
      verdict != Verdict::completes)
    return explored;
  ExploreOptions again = options;
  if (again.aim != Aim::verdict) again.aim = Aim::shortest_schedule;
  explored = Explorer(plan, {.only_promised_progress = true}, again, began).run();
  if (is_hang(explored.finding.verdict)) explored.exploration.failing = Extent::some;
  return explored;
}

}  // namespace

Explored explore_schedules(const Plan& plan, const ExploreOptions& options) {
  try {
    return explore_within_budget(plan, options);
  } catch (const std::bad_alloc&) {
    // The searches have given their memory back by now.
    return {{.verdict = Verdict::inconclusive,
             .reason = text("the machine's memory ran out before the budget of {} did",
                            show_size(options.memory_budget))}};
  }
}

}  // namespace streamjam
