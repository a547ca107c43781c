#include "host/explore/shortening.hpp"

#include <algorithm>
#include <deque>
#include <set>

#include "common/base/limits.hpp"
#include "host/explore/failure_judge.hpp"
#include "host/explore/steered_walk.hpp"

namespace streamjam::explore {
namespace {

using Moves = std::vector<Move>;

/// The thread whose step, callback or work the move belongs to. A stop belongs to none.
Index owner_of(const World& world, Move move) {
  if (move.kind == Move::Kind::stop) return no_index;
  return (move.kind == Move::Kind::actor ? world.step_of(move.who) : world.gpu().task_of(move.who).op)
      ->thread;
}

/// A schedule, and the thread that each of its moves belongs to.
struct Trace {
  Moves moves;
  std::vector<Index> owners;

  void add(const World& world, Move move) {
    moves.push_back(move);
    owners.push_back(owner_of(world, move));
  }
  [[nodiscard]] std::set<Index> threads() const {
    std::set<Index> threads(owners.begin(), owners.end());
    threads.erase(no_index);
    return threads;
  }
};

class Tracer final : public MoveObserver {
 public:
  Trace trace;

  void before_move(const World& world, Move move) override { trace.add(world, move); }
};

/// First cuts threads and their last steps out of a schedule, which is quick. Then tries all shorter ones.
class Shortener {
 public:
  Shortener(const Plan& plan, Semantics semantics, const Finding& wanted, Trace trace,
            const ShorteningBudget& budget)
      : plan_(plan), semantics_(semantics), budget_(budget), judge_(plan, wanted), best_(std::move(trace)) {}

  [[nodiscard]] const Trace& best() const { return best_; }

  void cut_down() {
    constexpr std::uint64_t effort_for_cuts = 1'000'000;
    allow(effort_for_cuts);
    const auto all = best_.threads();
    const std::vector threads(all.begin(), all.end());
    for (Index size = threads.size() / 2; size > 0; size /= 2) {
      for (Index end = threads.size(); end > 0; end -= std::min(end, size)) {
        const Index first = threads[end - std::min(end, size)];
        try_keeping(best_, [&](Index owner) { return owner < first || owner > threads[end - 1]; });
      }
    }
    cut_tail([](Index /*owner*/) { return true; });
    for (const Index thread : best_.threads()) cut_tail([&](Index owner) { return owner == thread; });
  }

  /// Looks for a schedule that hangs in an earlier round, and takes it even if it is longer. Returns whether
  /// it found one.
  bool move_to_earlier_round() {
    constexpr std::uint64_t effort_for_walks = 100'000;
    constexpr int most_walks = 64;
    const auto began_with = round_ = round_of_best();
    if (round_ <= 1 || semantics_.only_promised_progress) return false;
    const Steering of_few = steering_toward_best();
    // More threads may get there in fewer rounds each.
    Steering of_all = of_few;
    std::ranges::fill(of_all.last_rounds, std::ranges::max(of_few.last_rounds));
    std::mt19937_64 random(best_.moves.size());
    allow(effort_for_walks);
    for (int walk = 0; walk < most_walks && round_ > 1 && can_go_on(); ++walk) {
      World world(plan_, semantics_);
      Tracer tracer;
      walk_steered(world, walk % 2 == 0 ? of_few : of_all, random, tracer);
      effort_ += tracer.trace.moves.size() + effort_of_copy(world);
      const auto finding = judge_.finding_at(world, tracer.trace.moves);
      if (!finding || finding->round >= round_) continue;
      round_ = finding->round;
      best_ = std::move(tracer.trace);
    }
    return round_ < began_with;
  }

  /// Tries each shorter schedule in which only the `movers` move, shortest first. Returns whether it got to
  /// the end of them. One that hangs in a later round is not taken, and ends the search.
  bool try_all_shorter(const Reduction& reduction, const std::function<bool(Index)>& movers) {
    allow(budget_.effort);
    std::deque<std::pair<World, Trace>> open{{World(plan_, semantics_), {}}};
    std::set<Digest> seen;
    if (judge_.finding_at(open.front().first, {})) best_ = {};
    Moves enabled;
    for (; !open.empty() && open.front().second.moves.size() + 1 < best_.moves.size(); open.pop_front()) {
      const auto& [world, trace] = open.front();
      world.list_moves(enabled);
      for (const Move move : enabled) {
        if (!can_go_on()) return false;
        if (!movers(owner_of(world, move))) continue;
        auto next = open.front();
        next.second.add(world, move);
        next.first.apply(move);
        effort_ += effort_of_copy(world) + 1;
        if (!seen.insert(reduction.digest_of(next.first)).second) continue;
        if (const auto finding = judge_.finding_at(next.first, next.second.moves)) {
          if (finding->round > round_) return false;
          best_ = std::move(next.second);
          return !judge_.has_been_unsure();
        }
        open.push_back(std::move(next));
      }
    }
    return !judge_.has_been_unsure();
  }

  /// Lets each thread that has moved take its next step, if that step blocks. Returns the finding at the end.
  std::optional<Finding> add_steps_that_block() {
    MoveObserver nobody;
    World world = by_moves(plan_, semantics_, best_.moves)(nobody);
    auto finding = judge_.finding_at(world, best_.moves);
    Trace longer = best_;
    Moves enabled;
    for (const Index thread : best_.threads()) {
      const Move move{Move::Kind::actor, static_cast<std::uint32_t>(thread)};
      world.list_moves(enabled);
      if (world.is_inside_step(thread) || std::ranges::count(enabled, move) == 0) continue;
      World next = world;
      next.apply(move);
      if (next.error() || !next.is_inside_step(thread) || next.can_move(thread) ||
          next.gpu().submissions() != world.gpu().submissions())
        continue;
      longer.add(world, move);
      world = std::move(next);
    }
    auto fuller = judge_.finding_at(world, longer.moves);
    if (!fuller) return finding;
    best_ = std::move(longer);
    return fuller;
  }

 private:
  void allow(std::uint64_t effort) { limit_ = effort_ + judge_.effort() + effort; }
  [[nodiscard]] bool can_go_on() const { return effort_ + judge_.effort() < limit_ && budget_.has_time(); }

  std::uint64_t round_of_best() {
    MoveObserver nobody;
    const auto finding = judge_.finding_at(by_moves(plan_, semantics_, best_.moves)(nobody), best_.moves);
    return finding ? finding->round : 0;
  }

  [[nodiscard]] Steering steering_toward_best() const {
    const auto [world, deadlocks] = diagnose_end_of(plan_, by_moves(plan_, semantics_, best_.moves));
    Steering steering{.last_rounds = std::vector<std::uint64_t>(plan_.threads.size())};
    for (const Op& op : plan_.ops) {
      const auto begun = world.executions(op.id) + (world.step_of(op.actor) == &op ? 1 : 0);
      auto& last = steering.last_rounds[op.thread];
      if (begun > 0) last = std::max(last, op.round_of(begun));
    }
    const auto movers = best_.threads();
    for (Index thread = 0; thread < plan_.threads.size(); ++thread) {
      if (!movers.contains(thread)) steering.last_rounds[thread] = 0;
    }
    for (const Deadlock& deadlock : deadlocks) {
      for (const Index actor : deadlock.actors) {
        if (const Op* step = world.step_of(actor)) steering.last_steps.insert(step->id);
      }
    }
    return steering;
  }

  /// Bisects for the fewest of the chosen moves that are needed, counting from the first.
  void cut_tail(const std::function<bool(Index)>& is_chosen) {
    const Trace whole = best_;
    Index too_few = 0;
    for (auto enough = static_cast<Index>(std::ranges::count_if(whole.owners, is_chosen));
         too_few + 1 < enough;) {
      // A hang often forms early, so the first tries are short.
      const Index kept = std::min((too_few + enough) / 2, (2 * too_few) + 2);
      Index count = 0;
      const bool shows = try_keeping(whole, [&](Index owner) { return !is_chosen(owner) || count++ < kept; });
      (shows ? enough : too_few) = kept;
    }
  }

  /// Follows the kept moves where they are still possible. Returns whether that shows the failure.
  bool try_keeping(const Trace& whole, const std::function<bool(Index)>& keeps) {
    if (!can_go_on()) return false;
    Moves wanted;
    for (Index place = 0; place < whole.moves.size(); ++place) {
      if (keeps(whole.owners[place])) wanted.push_back(whole.moves[place]);
    }
    if (wanted.size() == whole.moves.size()) return false;
    World world(plan_, semantics_);
    Tracer tracer;
    for (const Move move : wanted) follow(world, move, tracer);
    Moves enabled;
    while (!semantics_.only_promised_progress) {
      world.list_moves(enabled);
      const auto next = std::ranges::find_if(enabled, [&](Move move) { return is_unsettled(world, move); });
      if (next == enabled.end()) break;
      world.apply(*next, &tracer);
    }
    effort_ += wanted.size() + effort_of_copy(world);
    if (!judge_.finding_at(world, tracer.trace.moves)) return false;
    if (tracer.trace.moves.size() < best_.moves.size()) best_ = std::move(tracer.trace);
    return true;
  }

  /// Makes the move if it can, after whatever the world insists on first.
  static void follow(World& world, Move move, Tracer& tracer) {
    static thread_local Moves enabled;
    for (world.list_moves(enabled); !enabled.empty(); world.list_moves(enabled)) {
      for (const Move same : {move, Move{move.kind, move.who}}) {
        if (std::ranges::count(enabled, same) == 0) continue;
        world.apply(same, &tracer);
        return;
      }
      if (!world.is_urgent(enabled.front())) return;
      world.apply(enabled.front(), &tracer);
    }
  }

  const Plan& plan_;
  Semantics semantics_;
  const ShorteningBudget& budget_;
  FailureJudge judge_;
  Trace best_;
  /// The earliest round in which a hang is known. 0 for an error.
  std::uint64_t round_ = 0;
  std::uint64_t effort_ = 0;
  std::uint64_t limit_ = 0;
};

/// Copying a world costs far more than a move, so only these moves are tried out first.
bool may_raise_error(const World& world, Move move) {
  if (move.kind == Move::Kind::actor) {
    const Op& step = *world.step_of(move.who);
    return step.checks_lifetime || (calls_cuda(step.kind) && !world.plan().graphs.empty());
  }
  return move.kind == Move::Kind::finish && !world.gpu().task_of(move.who).op->kernel.accesses.empty();
}

/// Makes the first move that raises no error, or returns false if there is none. A scenario that can deadlock
/// may well have a race too, and an error would end the replay before the deadlock is named.
bool move_on_without_error(World& world, const std::vector<Move>& enabled, Moves& moves) {
  for (const Move move : enabled) {
    if (may_raise_error(world, move)) {
      World trial = world;
      trial.apply(move);
      if (trial.error()) continue;
    }
    world.apply(move);
    moves.push_back(move);
    return true;
  }
  return false;
}

/// A replay checks that whatever its schedule leaves blocked stays blocked, so it should go on to where
/// nothing can move. This leaves the exploration as it is if that would take too long.
void continue_replay(const Plan& plan, World world, Moves moves, Exploration& exploration) {
  Moves enabled;
  for (world.list_moves(enabled); !enabled.empty(); world.list_moves(enabled)) {
    if (moves.size() > limits::schedule_steps || !move_on_without_error(world, enabled, moves)) return;
  }
  if (verdict_at_end(world) != Verdict::deadlock) return;
  Exploration whole = counterexample(plan, {.walk = by_moves(plan, world.semantics(), moves)}).exploration;
  if (whole.steps_left_out > 0) return;
  exploration.replay = std::move(whole.replay);
  exploration.rests_on_driver = whole.rests_on_driver;
}

}  // namespace

Explored shortest_counterexample(const Plan& plan, const Reduction& reduction, const Schedule& schedule,
                                 const ShorteningBudget& budget) {
  constexpr std::uint64_t longest_worth_trying = 500'000;
  Explored original = counterexample(plan, schedule);
  if (schedule.length > longest_worth_trying) return original;
  Tracer tracer;
  const Semantics semantics = schedule.walk(tracer).semantics();
  const Index length = tracer.trace.moves.size();

  Shortener shortener(plan, semantics, original.finding, std::move(tracer.trace), budget);
  shortener.cut_down();
  const bool is_earlier = shortener.move_to_earlier_round();
  if (is_earlier) shortener.cut_down();
  // The threads that are left have far fewer schedules than all threads together.
  if (const auto left = shortener.best().threads(); left.size() < plan.threads.size())
    shortener.try_all_shorter(reduction,
                              [&](Index owner) { return owner == no_index || left.contains(owner); });
  const bool is_shortest = shortener.try_all_shorter(reduction, [](Index /*owner*/) { return true; });
  original.exploration.is_shortest = is_shortest;
  if (!is_earlier && shortener.best().moves.size() == length) return original;
  auto finding = shortener.add_steps_that_block();
  const Moves& moves = shortener.best().moves;
  if (!finding || (!is_earlier && moves.size() >= length)) return original;

  const Walk walk = by_moves(plan, semantics, moves);
  Explored shorter{std::move(*finding), counterexample(plan, {.walk = walk}).exploration};
  shorter.exploration.is_shortest = is_shortest;
  MoveObserver nobody;
  continue_replay(plan, walk(nobody), moves, shorter.exploration);
  return shorter;
}

}  // namespace streamjam::explore
