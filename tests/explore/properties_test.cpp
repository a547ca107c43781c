// Seeded properties of the search. RC_PARAMS="seed=7 max_success=10000" in the environment tries others.

#include <gmock/gmock.h>
#include <rapidcheck.h>

#include <random>
#include <set>

#include "common/plan/compile.hpp"
#include "host/explore/counterexample.hpp"
#include "host/explore/failure_judge.hpp"
#include "host/explore/folded_search.hpp"
#include "host/explore/hazards.hpp"
#include "host/validate/generator.hpp"
#include "tests/support/scenarios.hpp"

namespace streamjam::testing {
namespace {

using explore::Reduction;
using explore::Schedule;
using explore::Semantics;
using Verdicts = std::set<Verdict>;

constexpr std::uint64_t memory = 1ULL << 30U;

/// RapidCheck shrinks a failure towards lower draws, and so towards a simpler scenario.
void for_small_scenarios(const std::string& profile, const std::function<void(const Plan&)>& property) {
  // NOLINTNEXTLINE(concurrency-mt-unsafe)
  setenv("RC_PARAMS", "seed=1 max_success=500", 0);
  const Profile rules = load_profile(profile);
  EXPECT_TRUE(rc::check([&] {
    const auto draws = *rc::gen::container<std::vector<Index>>(
                            80, rc::gen::resize(rc::kNominalSize, rc::gen::inRange<Index>(0, 720'720)))
                            .as("draws");
    const auto yaml = draw_scenario(
        [&, next = Index{0}](Index count) mutable { return draws[next++ % draws.size()] % count; });
    RC_LOG() << yaml;
    try {
      property(compile(scenario_of(yaml), rules));
    } catch (const InputError&) {
      RC_DISCARD("it does not compile");
    }
  }));
}

/// One schedule for each state in which the plan can end.
std::vector<Schedule> endings_of(const Plan& plan, const Reduction& reduction, Semantics semantics = {}) {
  constexpr std::uint64_t most_states = 4000;
  explore::ExhaustiveSearch search(plan, semantics, reduction, memory);
  std::vector<Schedule> endings;
  while (search.can_go_on()) {
    RC_PRE(search.states() < most_states);
    if (auto schedule = search.step()) endings.push_back(std::move(*schedule));
  }
  return endings;
}

Verdicts verdicts_of(const Plan& plan, bool is_reduced, Semantics semantics = {}) {
  Verdicts verdicts;
  for (const auto& ending : endings_of(plan, Reduction(plan, is_reduced), semantics))
    verdicts.insert(ending.verdict);
  return verdicts;
}

TEST(Properties, ReductionAndSymmetryChangeNoVerdict) {
  std::map<Verdicts, int> kinds;
  for_small_scenarios("h100", [&](const Plan& plan) {
    const auto plain = verdicts_of(plan, false);
    RC_ASSERT(verdicts_of(plan, true) == plain);
    RC_ASSERT(!explore::cannot_go_wrong(plan) || plain == Verdicts{Verdict::completes});
    ++kinds[plain];
  });
  // The property says little unless the scenarios end in every way.
  EXPECT_GT(kinds[{Verdict::completes}], 30);
  EXPECT_GT(kinds[{Verdict::deadlock}], 30);
  EXPECT_GT((kinds[{Verdict::completes, Verdict::deadlock}]), 30);
}

TEST(Properties, NorDoTheyWhereOnlyPromisedProgressIsMade) {
  for_small_scenarios("portable", [](const Plan& plan) {
    const Semantics semantics{.only_promised_progress = true};
    RC_ASSERT(verdicts_of(plan, true, semantics) == verdicts_of(plan, false, semantics));
  });
}

TEST(Properties, WhatHangsOnAGpuIsAllowedToHang) {
  const Profile portable = load_profile("portable");
  for_small_scenarios("h100", [&](const Plan& plan) {
    if (!verdicts_of(plan, true).contains(Verdict::deadlock)) return;
    Plan loosened = plan;
    loosened.rules = Rules(portable, plan.environment);
    RC_ASSERT(explore_schedules(loosened, {.aim = ExploreOptions::Aim::verdict}).finding.verdict !=
              Verdict::completes);
  });
}

TEST(Properties, FoldingChangesNoVerdict) {
  int proofs = 0;
  int confirmations = 0;
  for_small_scenarios("h100", [&](const Plan& plan) {
    const auto unfolded = verdicts_of(plan, true);
    const Reduction reduction(plan, true);
    explore::FoldedSearch search(plan, {}, reduction, memory, 1);
    while (search.can_go_on()) {
      RC_PRE(search.states() < 50'000U);
      const auto schedule = search.step();
      if (!schedule) continue;
      ++confirmations;
      RC_ASSERT(unfolded.contains(schedule->verdict) || unfolded.contains(Verdict::error));
    }
    proofs += search.proves_that_all_complete() ? 1 : 0;
    RC_ASSERT(!search.proves_that_all_complete() || unfolded == Verdicts{Verdict::completes});
    RC_ASSERT(!search.proves_that_none_completes() || !unfolded.contains(Verdict::completes));
  });
  EXPECT_GT(proofs, 20);
  EXPECT_GT(confirmations, 20);
}

TEST(Properties, TheDiagnosisExplainsEveryDeadlockOfTheModel) {
  for_small_scenarios("h100", [](const Plan& plan) {
    constexpr Index most_endings = 20;
    const Reduction reduction(plan, true);
    auto endings = endings_of(plan, reduction);
    endings.resize(std::min(endings.size(), most_endings));
    for (const auto& ending : endings) {
      if (ending.verdict == Verdict::completes) continue;
      const auto [finding, exploration] = explore::counterexample(plan, ending);
      if (finding.verdict == ending.verdict && (finding.failure || !finding.cycle.empty())) continue;
      for (const auto& step : exploration.steps) RC_LOG() << step.who << " " << step.does << "\n";
      RC_FAIL("this schedule has no explanation");
    }
  });
}

/// Picks moves at random until none is left, or until the schedule is long.
std::vector<explore::Move> random_moves(explore::World world, std::mt19937_64& random) {
  constexpr Index most_moves = 150;
  std::vector<explore::Move> made;
  std::vector<explore::Move> enabled;
  for (world.list_moves(enabled); !enabled.empty() && made.size() < most_moves; world.list_moves(enabled)) {
    made.push_back(enabled[random() % enabled.size()]);
    world.apply(made.back());
  }
  return made;
}

/// The watchdog believes a deadlock that rests on the profile only after it has stood for a while. In that
/// time the driver does all that it can by itself, and kernels too short to report their start come to an
/// end. Threads may still be between steps, and longer kernels may still be running.
bool driver_is_at_rest(const explore::World& world) {
  std::vector<explore::Move> enabled;
  world.list_moves(enabled);
  return std::ranges::none_of(enabled,
                              [&](explore::Move move) { return explore::is_unsettled(world, move); });
}

/// Fails if, in one of several random futures, the program completes or a deadlocked actor gets past its
/// step.
void assert_stays_stuck(const explore::World& start, const Deadlock& deadlock, std::mt19937_64& random) {
  constexpr int futures = 4;
  for (int future = 0; future < futures; ++future) {
    explore::World world = start;
    for (const explore::Move move : random_moves(start, random)) world.apply(move);
    RC_ASSERT(!world.has_completed());
    for (const Index actor : deadlock.actors) {
      const Op* step = start.step_of(actor);
      RC_ASSERT(step != nullptr);
      RC_ASSERT(world.executions(step->id) == start.executions(step->id));
    }
  }
}

/// What the diagnosis said of the states that a test gave it.
struct Claims {
  int without_deadlock = 0;
  int inferred = 0;
  int while_others_move = 0;
};

void check_claims(const explore::Diagnosed& state, bool is_at_end, std::mt19937_64& random, Claims& claims) {
  claims.without_deadlock += state.deadlocks.empty() ? 1 : 0;
  for (const Deadlock& deadlock : state.deadlocks) {
    if (!is_certain(deadlock.evidence) && !driver_is_at_rest(state.world)) continue;
    assert_stays_stuck(state.world, deadlock, random);
    claims.inferred += is_certain(deadlock.evidence) ? 0 : 1;
    claims.while_others_move += is_at_end ? 0 : 1;
  }
}

TEST(Properties, WhatCanStillMoveIsNeverDiagnosedAsDeadlocked) {
  Claims claims;
  for_small_scenarios("h100", [&](const Plan& plan) {
    std::mt19937_64 random(*rc::gen::arbitrary<std::uint64_t>().as("schedule"));
    const auto moves = random_moves(explore::World(plan), random);
    for (Index length = 0; length <= moves.size(); ++length) {
      const explore::Diagnosed state = explore::diagnose_end_of(plan, [&](explore::MoveObserver& observer) {
        explore::World world(plan);
        for (Index place = 0; place < length; ++place) world.apply(moves[place], &observer);
        return world;
      });
      if (state.world.error()) break;
      if (!state.deadlocks.empty()) RC_LOG() << "a deadlock after " << length << " moves\n";
      check_claims(state, length == moves.size(), random, claims);
    }
  });
  // The property says little unless the diagnosis makes claims, some of them before everything has stopped.
  EXPECT_GT(claims.without_deadlock, 3000);
  EXPECT_GT(claims.inferred, 20);
  EXPECT_GT(claims.while_others_move, 100);
}

}  // namespace
}  // namespace streamjam::testing
