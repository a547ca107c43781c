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

/// A GPU so small that a few steps can fill its queues and its SMs.
Profile cramped_gpu(const Draw& draw) {
  Profile profile = h100();
  profile.connections = 1 + draw(2);
  profile.launch_queue_depth = 3;
  profile.callback_queue_depth = 1 + draw(2);
  profile.resident_kernels = 1 + draw(4);
  profile.device.sms = 16;
  return profile;
}

void collect_step_lists(Node& node, std::vector<Node*>& lists) {
  if (node.key == "steps" && node.children.size() > 1) lists.push_back(&node);
  for (Node& child : node.children) collect_step_lists(child, lists);
}

/// Drops a step, or moves it.
void plant_fault(Scenario& scenario, const Draw& draw) {
  std::vector<Node*> lists;
  collect_step_lists(scenario.root, lists);
  if (lists.empty()) return;
  auto& steps = lists[draw(lists.size())]->children;
  const auto chosen = steps.begin() + static_cast<std::ptrdiff_t>(draw(steps.size()));
  Node step = std::move(*chosen);
  steps.erase(chosen);
  if (draw(3) > 0)
    steps.insert(steps.begin() + static_cast<std::ptrdiff_t>(draw(steps.size() + 1)), std::move(step));
}

Scenario small_service(const Draw& draw) {
  Scenario scenario = scenario_of(draw_service(draw));
  const Index size = draw(3);
  scenario.set_param("workers", size == 0 ? "2" : "1");
  scenario.set_param("rounds", size == 0 ? "1" : std::to_string(size + 1));
  return scenario;
}

/// Two or three threads that hand a buffer, a mutex or a signal to each other, in each way that a proof
/// follows.
Scenario small_hand_over(const Draw& draw) {
  // NOLINTBEGIN(bugprone-suspicious-missing-comma): a long text takes several lines.
  static const Grammar rules{
      {"in", {"stream: a", "stream: a", "stream: b", "stream: side", "stream: legacy"}},
      {"rounds", {"1", "2", "2", "3"}},
      {"drain",
       {"{sync: a}", "{sync: device}", "{record: e, stream: a}, {sync: e}", "{sync: legacy}",
        "{copy: to-host, async: false}"}},
      {"give",
       {"<drain>, {set: f}", "{launch: s, stream: a, sets: f}", "{callback: [{set: f}], stream: a}",
        "{record: r, stream: a}, {set: f}", "{write_value: f, stream: a}",
        "{launch: s, <in>, announces: f}"}},
      {"get",
       {"{await: f}", "{await: f}", "{wait_value: f, stream: b}", "{launch: g, stream: b, waits: f}",
        "{await: f}, {wait_event: r, stream: b}", "{callback: [{await: f}], stream: b}"}},
      {"give back",
       {"{sync: b}, {set: g}", "{launch: s, stream: b, sets: g}", "{set: g}",
        "{graph: [{launch: s, sets: g}], <in>}"}},
      {"get back", {"{await: g}", "{launch: g, stream: a, waits: g}", "{sleep: 1us}"}},
      {"write",
       {"{launch: w, stream: a, writes: d}", "{launch: w, <in>, writes: d}",
        "{graph: [{launch: w, writes: d}], stream: a}"}},
      {"read", {"{launch: r, stream: b, reads: d}", "{launch: r, <in>, reads: d}"}},
      {"guarded",
       {"{launch: k, <in>}", "{launch: k, <in>, times: 3}", "{sync: a}", "{set: f}", "{await: f}",
        "{lock: n}, {unlock: n}", "{callback: [{lock: m}, {unlock: m}], <in>}", "{launch: k, <in>, waits: f}",
        "{call: set-limit}", "{record: o, <in>}, {sync: o}", "{copy: to-host, <in>, memory: pageable}",
        "{copy: to-device, <in>, bytes: 256KiB}", "{launch: new, <in>, cold: function}"}},
      {"step",
       {"{lock: m}, <guarded>, {unlock: m}", "{lock: n}, <guarded>, {unlock: n}", "<guarded>", "<guarded>",
        "<give>", "{launch: k, <in>, waits: f, grid: 32, block: 1024}", "{wait_event: r, <in>}",
        "{wait_value: f, <in>}", "{repeat: 2, steps: [<guarded>]}", "<drain>"}},
      {"notify",
       {"{callback: [{lock: m}, {unlock: m}], <in>}", "{callback: [{lock: m}, {unlock: m}], <in>}",
        "<step>"}},
      {"own", {"{sleep: 1us}", "{launch: k, stream: a}", "{record: o, stream: a}"}},
      {"own side", {"{sync: side}", "{record: s, stream: side}, {sync: s}", "{sleep: 1us}"}},
      {"maybe", {"", "", "{set: g}, ", "<notify>, "}},
      {"memory", {"memory: stream-ordered, <in>", "memory: device"}},
      {"threads",
       {"p: {repeat: $r, steps: [<write>, <give>, <get back>]}, c: {repeat: $r, steps: [<get>, <read>, <give "
        "back>]}",
        "p: {steps: [{set: g}, {repeat: $r, steps: [<get back>, <write>, <give>]}]}, c: {repeat: $r, steps: "
        "[<get>, <read>, <give back>]}",
        "p: {repeat: $r, steps: [<write>, <drain>, {barrier: x}, {barrier: x}]}, c: {repeat: $r, steps: "
        "[{barrier: x}, <read>, {sync: b}, {barrier: x}]}",
        "p: {repeat: $r, steps: [<write>, <give>, <get>, <read>, <give back>, <get back>]}",
        "p: {steps: [<write>, <give>]}, q: {steps: [<write>, {sync: a}, {set: f}]}, c: {repeat: 2, steps: "
        "[{await: f}, <read>]}",
        "p: {repeat: $r, steps: [{alloc: h, <memory>}, <give>, <get back>, {free: h, <in>}]}, "
        "c: {repeat: $r, steps: [<get>, {launch: u, stream: b, writes: h}, <give back>]}",
        "p: {count: 2, repeat: $r, steps: [<give>, {await: g}]}, "
        "c: {repeat: $r, steps: [{await: f, count: 2}, <guarded>, <give back>]}",
        "p: {repeat: $r, steps: [<step>, <give>]}, c: {steps: [{await: f, count: <rounds>}, {lock: m}, "
        "<drain>, {unlock: m}]}",
        "p: {repeat: $r, steps: [<guarded>, {lock: m}, {launch: k, <in>}, {unlock: m}, <notify>]}, c: "
        "{steps: [<step>, <notify>]}",
        "p: {repeat: $r, steps: [<notify>, {callback: [{set: g}], <in>}, <maybe>{await: g}, {lock: m}, "
        "<drain>, {unlock: m}]}, c: {steps: [<notify>]}",
        "p: {repeat: $r, steps: [{launch: k, stream: a}, <own>, {lock: m}, <drain>, {unlock: m}]}, "
        "c: {steps: [{launch: k, stream: b}, {callback: [{lock: m}, {unlock: m}], stream: b}, {launch: k, "
        "stream: b}]}, "
        "q: {repeat: $r, steps: [{launch: k, stream: side}, <own side>]}",
        "p: {repeat: $r, steps: [<step>, <step>, <step>]}",
        "p: {repeat: $r, steps: [<step>, <step>]}, c: {steps: [<step>, <step>]}",
        "p: {steps: [<step>, <step>, <step>]}, c: {steps: [<step>, <step>]}",
        "p: {count: 2, steps: [<step>, <step>]}, c: {steps: [<step>]}",
        "p: {count: 2, steps: [{lock: m$i}, {lock: n$i}, {unlock: n$i}, {unlock: m$i}]}, "
        "c: {count: 2, steps: [{lock: n$i}, <step>, {lock: m$i}, {unlock: m$i}, {unlock: n$i}]}"}}};
  // NOLINTEND(bugprone-suspicious-missing-comma)
  return scenario_of(
      expand(rules,
             "params: {r: <rounds>}\nstreams: {a: non-blocking, b: non-blocking, side: blocking}\n"
             "buffers: {d: device}\nflags: [f, g]\nevents: [r]\nthreads: {<threads>}",
             draw));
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

/// Two threads that each perform a few steps several times over, written out, with other steps around them.
Scenario small_record(const Draw& draw) {
  static const Grammar rules{
      {"in", {"stream: a", "stream: b", "stream: legacy"}},
      {"step",
       {"{launch: k, <in>}", "{sync: a}", "{set: f}", "{lock: m}, <inner>, {unlock: m}",
        "{lock: n}, <inner>, {unlock: n}", "{callback: [{repeat: 2, steps: [{set: f}]}], <in>}",
        "{callback: [{lock: m}, {unlock: m}], <in>}, {sync: device}",
        "{graph: [{launch: g, times: 2, sets: f}], <in>}", "{launch: w, stream: a, writes: d}",
        "<counting>"}},
      {"inner", {"{sync: a}", "{lock: n}, {unlock: n}", "{sleep: 1us}"}},
      {"counting",
       {"{await: f}", "{launch: r, <in>, reads: d}", "{launch: k, <in>, waits: f}", "{barrier: x}"}},
      {"edge",
       {"{sleep: 1us}", "{sleep: 1us}", "<step>", "{await: f, count: 3}", "{repeat: 2, steps: [{set: f}]}"}}};
  std::string threads;
  for (const auto* name : {"p", "c"}) {
    const auto round = expand(rules, draw(2) == 0 ? "<step>, " : "<step>, <step>, ", draw);
    auto steps = expand(rules, "<edge>, ", draw);
    for (Index left = 2 + draw(3); left > 0; --left) steps += round;
    threads += text("  {}: {{steps: [{}{}]}}\n", name, steps, expand(rules, "<edge>", draw));
  }
  return scenario_of("streams: {a: non-blocking, b: blocking}\nbuffers: {d: device}\nflags: [f]\nthreads:\n" +
                     threads);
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
