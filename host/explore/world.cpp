#include "host/explore/world.hpp"

#include <algorithm>
#include <utility>

#include "host/explore/promises.hpp"
#include "host/harness/watchdog/failures.hpp"

namespace streamjam::explore {
namespace {

using Transition = model::Gpu::Transition;
using Stage = World::Actor::Stage;

std::uint32_t narrow(Index index) {
  return static_cast<std::uint32_t>(index);
}

class View final : public model::Conditions {
 public:
  explicit View(const World& world) : world_(world) {}

  [[nodiscard]] bool may_end(const model::Task& task) const override { return world_.may_end(task); }

 private:
  const World& world_;
};

}  // namespace

/// Makes one move.
class World::Mover final : public model::Surroundings {
 public:
  Mover(World& world, Move move, MoveObserver& observer)
      : world_(world), plan_(*world.plan_), move_(move), observer_(observer) {}

  void make() {
    observer_.before_move(world_, move_);
    switch (move_.kind) {
      case Move::Kind::actor: move_actor(world_.actors_[move_.who], *world_.step_of(move_.who)); break;
      case Move::Kind::start: world_.gpu_.apply({Transition::Kind::start, move_.who}, *this); break;
      case Move::Kind::finish: world_.gpu_.apply({Transition::Kind::finish, move_.who}, *this); break;
      case Move::Kind::last_round: skip_to_last_round(); [[fallthrough]];
      case Move::Kind::next_round: world_.loop_to_skip_ = no_index; break;
      case Move::Kind::stop: world_.has_stopped_ = true; break;
    }
  }

 private:
  void move_actor(Actor& actor, const Op& op) {
    if (actor.stage != Stage::leaving_call) {
      const bool begins = std::exchange(actor.stage, Stage::inside_step) == Stage::before_step;
      if (begins) observer_.step_began(move_.who, op, world_.executions_[op.id] + 1);
      if (!(calls_cuda(op.kind) ? advance_call(op, begins) : advance_host_step(op, begins))) return;
      // CUDA may start the work in place of returning from the call that queued it.
      if (world_.semantics_.only_promised_progress && queues_work(op.kind)) {
        actor.stage = Stage::leaving_call;
        return;
      }
    }
    observer_.step_ended(move_.who, op);
    actor.stage = Stage::before_step;
    const Op* loop = ++world_.executions_[op.id] % op.times == 0 ? go_to_next_step(actor) : &op;
    if (loop != nullptr && world_.semantics_.folding != nullptr) fold(*loop);
  }

  /// advance_call and advance_host_step return whether the step has ended.
  bool advance_call(const Op& op, bool begins) {
    if (begins) {
      if (auto misuse = op.checks_lifetime ? world_.lifetimes_.use(op) : std::nullopt) {
        world_.error_ = {op.id, std::move(misuse->name), std::move(misuse->message)};
        return false;
      }
      world_.api_.enter({&op, world_.executions_[op.id] + 1 - world_.skipped(op)});
    }
    const auto submissions = world_.gpu_.submissions();
    try {
      const bool has_returned = world_.api_.advance(op.thread, world_.gpu_, *this);
      if (op.checks_lifetime &&
          (queues_work(op.kind) ? world_.gpu_.submissions() > submissions : has_returned))
        world_.ordered_memory_.note_call(op, plan_, world_.gpu_);
      if (!has_returned) return false;
    } catch (const DriverError& error) {
      world_.error_ = {op.id, error.name, error.what()};
      return false;
    }
    world_.lifetimes_.note_creation(op);
    return true;
  }

  bool advance_host_step(const Op& op, bool begins) {
    if (begins) raise(op.sets);
    if (row_of(op.kind).object == OpObject::mutex) world_.is_locked_[op.object] = op.kind == OpKind::lock;
    return op.kind != OpKind::barrier || world_.can_move(move_.who);
  }

  /// Moves the actor to its next step. If that begins another round of a loop, returns the loop.
  const Op* go_to_next_step(Actor& actor) {
    const Plan::Routine& routine = plan_.routines[actor.routine];
    for (++actor.place; actor.place < routine.size(); ++actor.place) {
      const Op& op = plan_.ops[routine[actor.place]];
      if (op.kind != OpKind::loop) return nullptr;
      if (++world_.executions_[op.id] % op.times == 0) continue;
      actor.place = op.object;
      return &op;
    }
    actor = {};
    return nullptr;
  }

  void fold(const Op& loop) {
    const Folding& folding = *world_.semantics_.folding;
    const Index group = folding.group_of(loop.id);
    if (group == no_index) return;
    if (!folding.is_midway(world_, group)) {
      world_.hides_rounds_[group] = false;
      return;
    }
    if (const auto periods = folding.periods_to_rewind(world_, group); periods > 0) {
      shift(group, -periods);
      world_.hides_rounds_[group] = true;
    }
    if (world_.hides_rounds_[group] && folding.periods_to_last_round(world_, loop.id) > 0)
      world_.loop_to_skip_ = loop.id;
  }

  void skip_to_last_round() {
    const Folding& folding = *world_.semantics_.folding;
    const Index group = folding.group_of(move_.who);
    shift(group, folding.periods_to_last_round(world_, move_.who));
    world_.hides_rounds_[group] = false;
  }

  /// Moves a group of loops forward by `periods`. The count wraps modulo 2^64, so a negated one moves them
  /// back.
  void shift(Index index, std::uint64_t periods) {
    const Folding::Group& group = world_.semantics_.folding->groups()[index];
    for (const auto& [op, executions] : group.ops) {
      world_.executions_[op] += periods * executions;
      world_.skipped_[op] += periods * executions;
    }
    for (const auto& [counter, rise, floor] : group.counters) world_.counters_[counter] += periods * rise;
  }

  void raise(Raise raise) {
    if (raise.flag != no_index) world_.counters_[raise.flag] += raise.amount;
  }

  /// Unless a kernel's blocks are promised to start together, the first may wait alone for the flag.
  [[nodiscard]] bool announces_late(const Op& op) const {
    return world_.semantics_.only_promised_progress && op.waits != no_index && op.work.shape.grid > 1;
  }

  Index choose(Index /*options*/) override { return move_.choice; }

  void started(const model::Task& task) override {
    if (task.op->kind == OpKind::callback)
      world_.actors_[plan_.lanes[task.op->lane].callback_actor] = {task.op->object};
    observer_.task_started(task);
  }

  void blocks_placed(const model::Task& task, const SmPool::Placement& sms, bool all_placed) override {
    const bool announces = all_placed && !announces_late(*task.op);
    if (announces) raise({task.op->kernel.announces});
    observer_.blocks_placed(task, sms, announces);
  }

  /// A kernel may read at any time before it ends. The search tries every time for its end, so checking the
  /// read at the end covers them all.
  void finished(const model::Task& task) override {
    for (const Access& access : task.op->kernel.accesses) {
      auto& version = world_.counters_[counter_of_buffer(plan_, access.buffer)];
      if (!access.accepts(world_.ordinal_of(task), static_cast<std::uint32_t>(version)))
        world_.error_ = {task.op->id};
      version += access.writes ? 1 : 0;
    }
    if (auto problem = world_.ordered_memory_.note_end(*task.op, plan_, world_.gpu_))
      world_.error_ = {task.op->id, std::string(unordered_lifetime), std::move(*problem)};
    if (task.op->kind == OpKind::launch && announces_late(*task.op)) {
      raise({task.op->kernel.announces});
      observer_.blocks_placed(task, {}, true);
    }
    raise(task.op->sets);
    observer_.task_finished(task);
  }

  World& world_;
  const Plan& plan_;
  Move move_;
  MoveObserver& observer_;
};

World::World(const Plan& plan, Semantics semantics)
    : plan_(&plan),
      semantics_(semantics),
      gpu_(plan),
      api_(plan),
      actors_(plan.actors),
      executions_(plan.ops.size()),
      counters_(plan.flags.size() + plan.buffers.size()),
      is_locked_(plan.mutexes.size()),
      lifetimes_(plan) {
  for (Index thread = 0; thread < plan.threads.size(); ++thread)
    actors_[thread].routine = plan.threads[thread].routine;
  if (semantics.folding == nullptr) return;
  skipped_.resize(plan.ops.size());
  hides_rounds_.resize(semantics.folding->groups().size());
}

World::World(const World& other) = default;
World::World(World&& other) noexcept = default;
World& World::operator=(const World& other) = default;
World& World::operator=(World&& other) noexcept = default;
World::~World() = default;

const Op* World::step_of(Index actor) const {
  const Actor& state = actors_[actor];
  return state.routine == no_index ? nullptr : &plan_->ops[plan_->routines[state.routine][state.place]];
}

bool World::can_move(Index actor) const {
  const Op* op = step_of(actor);
  if (op == nullptr) return false;
  const bool inside = actors_[actor].stage == Stage::inside_step;
  switch (row_of(op->kind).waits_for) {
    case OpWait::nothing:
    case OpWait::time: return true;
    case OpWait::mutex: return !is_locked_[op->object];
    case OpWait::flag: return counters_[op->waits] >= (executions_[op->id] + 1) * op->count;
    case OpWait::barrier:
      return !inside || std::ranges::all_of(plan_->barriers[op->object].parties, [&](Index party) {
        return counters_[party] >= counters_[op->sets.flag];
      });
    case OpWait::blocked_threads: {
      const Plan::ThreadGroup& group = plan_->groups[op->object];
      Index copy = 0;
      while (copy < group.count && counts_as_blocked(group.first + copy)) ++copy;
      return copy == group.count;
    }
    case OpWait::driver: return !inside || api_.can_advance(op->thread, gpu_);
    case OpWait::unknown: break;
  }
  // Nothing says that an unknown wait ever ends, so no schedule that reaches one counts as completing.
  return false;
}

bool World::may_end(const model::Task& task) const {
  const Op& op = *task.op;
  if (op.kind == OpKind::callback) return actors_[plan_->lanes[op.lane].callback_actor].routine == no_index;
  return op.waits == no_index || counters_[op.waits] >= ordinal_of(task) * op.count;
}

bool World::counts_as_blocked(Index thread) const {
  const Op* op = step_of(thread);
  return op == nullptr || (counts_as_blocking(op->kind) && !can_move(thread));
}

bool World::is_urgent(Move move) const {
  if (move.kind != Move::Kind::start && move.kind != Move::Kind::finish) return false;
  if (row_of(gpu_.task_of(move.who).op->kind).object == OpObject::event) return true;
  // CUDA promises no order among the callbacks that are ready, so a later one may overtake this one.
  return move.kind == Move::Kind::start && !semantics_.only_promised_progress &&
         !gpu_.awaits_thread(move.who);
}

bool World::is_spontaneous(Move move) const {
  if (move.kind == Move::Kind::actor) return is_inside_step(move.who);
  return move.kind != Move::Kind::finish || gpu_.task_of(move.who).op->kind != OpKind::launch;
}

void World::add_actor_moves(std::vector<Move>& moves, bool inside) const {
  // Checking a barrier looks at every party, so actors at the same barrier in the same round share one check.
  std::pair<Index, std::uint64_t> meeting{no_index, 0};
  bool has_met = false;
  for (Index actor = 0; actor < actors_.size(); ++actor) {
    if (is_inside_step(actor) != inside || step_of(actor) == nullptr) continue;
    const Op& op = *step_of(actor);
    const bool meets = inside && op.kind == OpKind::barrier;
    if (meets) {
      const std::pair own{op.object, counters_[op.sets.flag]};
      if (std::exchange(meeting, own) != own) has_met = can_move(actor);
    }
    if (meets ? !has_met : !can_move(actor)) continue;
    const bool submits = queues_work(op.kind) && actors_[actor].stage != Stage::leaving_call;
    for (Index choice = 0, choices = submits ? gpu_.choices_for(op) : 1; choice < choices; ++choice)
      moves.push_back({Move::Kind::actor, narrow(actor), narrow(choice)});
  }
}

void World::list_moves(std::vector<Move>& moves) const {
  moves.clear();
  if (error_ || has_stopped_) return;
  if (loop_to_skip_ != no_index) {
    moves = {{Move::Kind::next_round, narrow(loop_to_skip_)},
             {Move::Kind::last_round, narrow(loop_to_skip_)}};
    return;
  }
  enum class Pace : std::uint8_t { urgent, spontaneous, kernel };
  static thread_local std::vector<Transition> transitions;
  gpu_.list_enabled(View(*this), transitions);
  const auto pace_of = [&](Move move) {
    if (is_urgent(move)) return Pace::urgent;
    return is_spontaneous(move) ? Pace::spontaneous : Pace::kernel;
  };
  const auto add_transitions = [&](Pace pace) {
    for (const auto [kind, stream] : transitions) {
      const Move move{kind == Transition::Kind::start ? Move::Kind::start : Move::Kind::finish,
                      narrow(stream)};
      if (pace_of(move) == pace) moves.push_back(move);
    }
  };
  add_transitions(Pace::urgent);
  if (!moves.empty()) return;
  add_transitions(Pace::spontaneous);
  add_actor_moves(moves, true);
  add_actor_moves(moves, false);
  add_transitions(Pace::kernel);
  if (semantics_.only_promised_progress && !moves.empty() && !is_progress_promised(*this, moves))
    moves.insert(moves.begin(), {Move::Kind::stop});
}

void World::apply(Move move, MoveObserver* observer) {
  MoveObserver nobody;
  Mover(*this, move, observer != nullptr ? *observer : nobody).make();
}

bool World::has_completed() const {
  return !error_ && gpu_.is_idle() &&
         std::ranges::all_of(actors_, [](const Actor& actor) { return actor.routine == no_index; });
}

std::uint64_t World::bytes() const {
  const auto words = executions_.size() + skipped_.size() + counters_.size();
  constexpr std::uint64_t per_actor = 128;
  constexpr std::uint64_t allocations = 512;
  return sizeof(World) + allocations + gpu_.bytes() + (words * sizeof(std::uint64_t)) +
         (actors_.size() * per_actor);
}

}  // namespace streamjam::explore
