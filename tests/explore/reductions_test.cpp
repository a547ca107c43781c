// Compares each reduction, and all together, with the plain search. REDUCTION_EFFORT=N in the environment
// tries N times as many seeds, and follows larger scenarios to their end.

#include <gmock/gmock.h>

#include <random>
#include <set>

#include "common/input/yaml.hpp"
#include "common/plan/compile.hpp"
#include "common/text/format.hpp"
#include "host/explore/exhaustive_search.hpp"
#include "host/explore/lasting_waits.hpp"
#include "host/explore/promises.hpp"
#include "host/explore/rolled_up_search.hpp"
#include "host/explore/rolling_up.hpp"
#include "host/validate/grammar.hpp"
#include "tests/explore/small_scenarios.hpp"
#include "tests/support/scenarios.hpp"

namespace streamjam::testing {
namespace {

using Endings = std::set<Verdict>;

/// Returns `usual` times the effort that the environment asks for.
std::uint64_t with_effort(std::uint64_t usual) {
  // NOLINTNEXTLINE(concurrency-mt-unsafe): no other thread is running.
  const char* given = std::getenv("REDUCTION_EFFORT");
  return usual * (given != nullptr ? std::stoull(given) : 1);
}

/// Shows `visit` each state in which the plan can end. Returns nothing if there are too many states.
std::optional<Endings> endings_with(const Plan& plan, const explore::Reduction& reduction,
                                    explore::Semantics semantics = {},
                                    const std::function<void(const explore::Schedule&)>& visit = {}) {
  const std::uint64_t most_states = std::min<std::uint64_t>(with_effort(600), 5000);
  explore::ExhaustiveSearch search(plan, semantics, reduction, 1ULL << 30U);
  Endings endings;
  while (search.can_go_on()) {
    if (search.states() > most_states) return std::nullopt;
    const auto schedule = search.step();
    if (!schedule) continue;
    endings.insert(schedule->verdict);
    if (visit) visit(*schedule);
  }
  return endings;
}

struct Comparisons {
  std::map<Endings, int> by_endings;
  /// The plans for which one order of events was said to be enough.
  int with_one_order = 0;
};

explore::HoldUps hold_ups_of(const Plan& plan) {
  explore::Precedence precedence(plan, true);
  const explore::Backlog backlog(plan, precedence);
  return explore::narrow_down(plan, explore::Contention(plan), backlog, precedence, explore::all_waits(plan))
      .hold_ups;
}

/// A wrong proof seldom changes a verdict, but this catches it whenever it clears something that does hang.
void expect_only_hold_ups_hang(const explore::HoldUps& hold_ups, const explore::Schedule& schedule) {
  if (schedule.verdict != Verdict::deadlock) return;
  explore::MoveObserver nobody;
  const explore::World end = schedule.walk(nobody);
  for (Index actor = 0; actor < end.plan().actors; ++actor) {
    const Op* step = end.step_of(actor);
    EXPECT_TRUE(step == nullptr || hold_ups.steps[step->id]) << step->label;
  }
  end.gpu().for_each_pending([&](const Request& work, model::Mark /*mark*/) {
    EXPECT_TRUE(hold_ups.work[work.op->id]) << work.op->label;
  });
}

void compare_with_plain(const Plan& plan, Comparisons& made) {
  const auto plain = endings_with(plan, explore::Reduction(plan, false), {},
                                  std::bind_front(expect_only_hold_ups_hang, hold_ups_of(plan)));
  if (!plain) return;
  ++made.by_endings[*plain];
  made.with_one_order += explore::Reduction(plan, true).obstacle().empty() ? 1 : 0;
  using explore::Reductions;
  for (const auto& [name, enabled] : {std::pair{"safe moves", Reductions{true, false, false, false, false}},
                                      {"symmetry", {false, true, false, false, false}},
                                      {"waits that end", {true, false, true, false, false}},
                                      {"proved orders", {true, false, false, true, false}},
                                      {"separate parts", {true, false, false, false, true}},
                                      {"all", {}}}) {
    EXPECT_EQ(endings_with(plan, explore::Reduction(plan, enabled)).value_or(*plain), *plain) << name;
  }
  const explore::Reduction all(plan, true);
  explore::FoldedSearch folded(plan, {}, all, 1ULL << 30U, 1);
  while (folded.can_go_on() && folded.states() < 300) folded.step();
  EXPECT_TRUE(!folded.proves_that_all_complete() || *plain == Endings{Verdict::completes});
  EXPECT_TRUE(!folded.proves_that_none_completes() || !plain->contains(Verdict::completes));
  const Verdict verdict =
      explore_schedules(plan, {.aim = ExploreOptions::Aim::verdict, .time_budget = std::chrono::minutes(2)})
          .finding.verdict;
  EXPECT_TRUE(plain->contains(verdict));
  EXPECT_EQ(verdict == Verdict::completes, *plain == Endings{Verdict::completes});
}

void for_seeds(std::uint64_t usual, const std::function<Scenario(const Draw&)>& make,
               const std::function<Profile(const Draw&)>& profile,
               const std::function<void(const Plan&)>& check) {
  for (std::uint64_t seed = 0; seed < with_effort(usual) && !::testing::Test::HasFailure(); ++seed) {
    std::mt19937_64 random(seed);
    const Draw draw = [&](Index count) { return random() % count; };
    try {
      Scenario scenario = make(draw);
      if (seed % 2 == 1) plant_fault(scenario, draw);
      const Profile gpu = profile(draw);
      SCOPED_TRACE(text("seed {}, with {} queues of depth {}:\n{}", seed, gpu.connections,
                        gpu.launch_queue_depth, write_yaml(scenario.root)));
      check(compile(scenario, gpu));
    } catch (const InputError&) {
      continue;
    }
  }
}

Comparisons compare_all(std::uint64_t seeds, const std::function<Scenario(const Draw&)>& make) {
  Comparisons made;
  for_seeds(
      seeds, make, [](const Draw& draw) { return draw(2) == 0 ? h100() : cramped_gpu(draw); },
      [&](const Plan& plan) { compare_with_plain(plan, made); });
  std::cout << made.with_one_order
            << " plans need one order. By their endings: " << ::testing::PrintToString(made.by_endings)
            << "\n";
  return made;
}

// The counts show that the scenarios end in every way, and that the proofs often apply.

TEST(Reductions, ChangeNoVerdictOfAService) {
  auto made = compare_all(100, small_service);
  EXPECT_GT(made.by_endings[{Verdict::completes}], 20);
  EXPECT_GT(made.by_endings.size(), 2U);
  EXPECT_GT(made.with_one_order, 20);
}

TEST(Reductions, ChangeNoVerdictOfAHandOver) {
  auto made = compare_all(600, small_hand_over);
  EXPECT_GT(made.by_endings[{Verdict::completes}], 100);
  EXPECT_GT((made.by_endings[{Verdict::completes, Verdict::deadlock}]), 15);
  EXPECT_GT((made.by_endings[{Verdict::completes, Verdict::error}]), 15);
  EXPECT_GT(made.with_one_order, 100);
}

TEST(Reductions, ChangeNoVerdictOfAnyKindOfStep) {
  auto made = compare_all(150, [](const Draw& draw) { return scenario_of(draw_scenario(draw)); });
  EXPECT_GT((made.by_endings[{Verdict::completes, Verdict::deadlock}]), 5);
}

/// Checks each order that was proved between two steps of threads, at each point of one schedule.
class OrderChecker final : public explore::MoveObserver {
 public:
  explicit OrderChecker(const Plan& plan) : plan_(plan) {
    explore::Precedence precedence(plan, true);
    for (const Plan::Routine& routine : plan.routines) {
      for (const Index id : routine) add_orders_of(plan.ops[id], precedence);
    }
  }

  [[nodiscard]] Index orders() const { return orders_.size(); }

  void follow_a_schedule(std::uint64_t seed) {
    std::mt19937_64 random(seed);
    explore::World world(plan_);
    std::vector<explore::Move> moves;
    for (world.list_moves(moves); !moves.empty(); world.list_moves(moves)) {
      // Mostly the same actor or stream goes on, so that it gets as far ahead as it can.
      world.apply(moves[(random() % 4 == 0 ? random() : seed) % moves.size()], this);
    }
  }

  void before_move(const explore::World& world, explore::Move /*move*/) override {
    std::vector<std::uint64_t> pending(plan_.ops.size());
    world.gpu().for_each_pending([&](const Request& work, model::Mark /*mark*/) { ++pending[work.op->id]; });
    for (const auto& [later, earlier, slack] : orders_) {
      // A call that is blocked may have queued its work already, and that work may have ended.
      const bool is_in_call =
          world.step_of(earlier->actor) == earlier && world.is_inside_step(earlier->actor);
      const auto most_done = world.executions(earlier->id) + (is_in_call ? 1 : 0) - pending[earlier->id];
      EXPECT_LE(world.executions(later->id) * earlier->total,
                (most_done * later->total) + (slack * std::min(later->total, earlier->total)))
          << later->label << " after " << earlier->label;
    }
  }

 private:
  struct Order {
    const Op* later;
    const Op* earlier;
    std::uint64_t slack;
  };

  void add_orders_of(const Op& earlier, explore::Precedence& precedence) {
    using enum explore::Precedence::Phase;
    for (const Op& later : plan_.ops) {
      for (const std::uint64_t slack : {0, 1}) {
        if (precedence.is_after({later, returns}, {earlier, queues_work(earlier.kind) ? ends : returns},
                                slack))
          orders_.push_back({&later, &earlier, slack});
      }
    }
  }

  const Plan& plan_;
  std::vector<Order> orders_;
};

TEST(Reductions, ProveOnlyOrdersThatSchedulesKeep) {
  Index orders = 0;
  for_seeds(
      150, [](const Draw& draw) { return draw(8) == 0 ? small_service(draw) : small_hand_over(draw); },
      [](const Draw&) { return h100(); },
      [&](const Plan& plan) {
        OrderChecker checker(plan);
        orders += checker.orders();
        for (std::uint64_t seed = 0; seed < 4; ++seed) checker.follow_a_schedule(seed);
      });
  EXPECT_GT(orders, 3000U);
}

TEST(Reductions, ChangeNoVerdictByRollingUpSteps) {
  std::map<bool, int> by_safety;
  for_seeds(
      150, small_record, [](const Draw&) { return h100(); },
      [&](const Plan& plan) {
        const auto rolled = explore::rolled_up(plan, 1);
        const auto plain = rolled ? endings_with(plan, explore::Reduction(plan, false)) : std::nullopt;
        if (!rolled || !plain) return;
        EXPECT_EQ(endings_with(*rolled, explore::Reduction(*rolled, false)), plain);
        explore::RolledUpSearch search(plan, {}, 1ULL << 30U, 1);
        while (search.can_go_on()) search.step();
        EXPECT_TRUE(!search.proves_that_all_complete() || *plain == Endings{Verdict::completes});
        ++by_safety[search.proves_that_all_complete()];
      });
  EXPECT_GT(by_safety[true], 5);
  EXPECT_GT(by_safety[false], 5);
}

TEST(Reductions, KeepARaceThatAFullQueueWouldHide) {
  // Once the writer's thread waits for room, it keeps the reader's thread from queueing its callback.
  Profile gpu = h100();
  gpu.launch_queue_depth = 3;
  const Plan plan = compile(scenario_of(R"(streams: {a: non-blocking, b: non-blocking}
buffers: {d: device}
threads:
  writer: {steps: [{launch: w, stream: a, writes: d}, {launch: k, stream: a, times: 4}]}
  reader: {steps: [{callback: [{sleep: 1us}], stream: b}, {launch: r, stream: b, reads: d}]})"),
                            gpu);
  EXPECT_EQ(endings_with(plan, explore::Reduction(plan, true)),
            (Endings{Verdict::completes, Verdict::error}));
}

TEST(Reductions, SkipThePortableSearchOnlyWhereItFindsNothing) {
  int skipped = 0;
  for_seeds(
      100, [](const Draw& draw) { return draw(2) == 0 ? small_service(draw) : small_hand_over(draw); },
      [](const Draw&) { return load_profile("portable"); },
      [&](const Plan& plan) {
        const Endings safe{Verdict::completes};
        const explore::Reduction plain(plan, false);
        if (explore::may_need_more_than_promised(plan) || endings_with(plan, plain) != safe) return;
        ++skipped;
        EXPECT_FALSE(endings_with(plan, plain, {.only_promised_progress = true})
                         .value_or(safe)
                         .contains(Verdict::deadlock));
      });
  EXPECT_GT(skipped, 5);
}

}  // namespace
}  // namespace streamjam::testing
