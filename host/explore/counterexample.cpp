#include "host/explore/counterexample.hpp"

#include <algorithm>

#include "common/journal/shared_memory.hpp"
#include "device/model/kernel_effects.hpp"
#include "host/explore/narration.hpp"
#include "host/explore/promises.hpp"
#include "host/harness/pool/step_writer.hpp"
#include "host/harness/watchdog/failures.hpp"
#include "host/harness/watchdog/take_snapshot.hpp"

namespace streamjam::explore {
namespace {

class Reenactment final : public MoveObserver {
 public:
  explicit Reenactment(const Plan& plan)
      : plan_(plan),
        memory_(SharedMemory::create(Journal::bytes_for(plan))),
        journal_(plan, memory_.bytes()),
        effects_(journal_),
        first_uses_(plan),
        narration_(plan),
        started_(plan.lanes.size()) {
    for (Index lane = 0; lane < plan.lanes.size(); ++lane) lanes_.emplace_back(journal_, lane);
    for (Index actor = 0; actor < plan.actors; ++actor) writers_.emplace_back(journal_, actor, lanes_);
  }

  Explored conclude(const World& world) {
    narration_.end_last_step(world);
    const Snapshot snapshot = snapshot_of(world);
    std::set<Index> deadlocked;
    for (const Deadlock& deadlock : find_deadlocks(snapshot, plan_.rules))
      deadlocked.insert(deadlock.actors.begin(), deadlock.actors.end());
    Exploration exploration = narration_.to_exploration(world, std::move(deadlocked));
    Finding finding = describe_stall(snapshot, plan_.rules);
    if (world.semantics().only_promised_progress) {
      if (!unpromised_) unpromised_ = lack_of_promise(world);
      unpromised_->pending = std::move(finding.pending);
      finding = *unpromised_;
    }
    // The model has proved the deadlock, whatever the diagnosis could only suspect.
    finding.verdict = Verdict::deadlock;
    return {find_failure(journal_).value_or(std::move(finding)), std::move(exploration)};
  }

  Snapshot snapshot_of(const World& world) {
    for (Index actor = 0; actor < plan_.actors; ++actor) {
      const Op* op = world.step_of(actor);
      if (op == nullptr && actor < plan_.threads.size()) store(journal_.actors[actor].ended, 1);
      if (op != nullptr && !world.is_inside_step(actor) && !world.can_move(actor))
        step_began(actor, *op, world.executions(op->id) + 1);
    }
    if (const auto& error = world.error(); error && !error->name.empty())
      journal_.fail(error->op, error->name, error->message);
    return take_snapshot(journal_);
  }

 private:
  void before_move(const World& world, Move move) override {
    narration_.before_move(world, move);
    if (move.kind == Move::Kind::stop) unpromised_ = lack_of_promise(world);
  }

  void step_began(Index actor, const Op& op, std::uint64_t ordinal) override {
    narration_.step_began(op);
    if (calls_cuda(op.kind)) {
      writers_[actor].begin_call(op, ordinal, first_uses_.call_of(op));
    } else {
      writers_[actor].begin_host_step(op, ordinal);
    }
  }

  void step_ended(Index actor, const Op& op) override {
    narration_.step_ended(op);
    if (row_of(op.kind).object == OpObject::mutex) {
      store(journal_.mutex_owners[op.object], op.kind == OpKind::lock ? actor + 1 : 0);
    }
    first_uses_.note(op);
    writers_[actor].end_step(op);
  }

  void task_started(const model::Task& task) override {
    narration_.task_started(*task.op);
    if (task.op->kind == OpKind::callback) ++journal_.progress[task.op->lane].callbacks_started;
    // A world does not number its kernels, since its streams cannot run out of order.
    model::Task numbered = task;
    if (task.op->kind == OpKind::launch) numbered.kernels_before = started_[task.op->lane]++;
    effects_.started(numbered);
  }

  void blocks_placed(const model::Task& task, const SmPool::Placement& sms, bool all_placed) override {
    effects_.blocks_placed(task, sms, all_placed);
  }

  void task_finished(const model::Task& task) override {
    narration_.task_finished(*task.op);
    if (task.op->kind == OpKind::callback) ++journal_.progress[task.op->lane].callbacks_finished;
    effects_.reads_buffers(task);
    effects_.finished(task);
  }

  const Plan& plan_;
  SharedMemory memory_;
  Journal journal_;
  model::KernelEffects effects_;
  FirstUses first_uses_;
  Narration narration_;
  std::vector<LaneWriter> lanes_;
  std::vector<StepWriter> writers_;
  std::vector<std::uint32_t> started_;
  std::optional<Finding> unpromised_;
};

}  // namespace

Explored counterexample(const Plan& plan, const Schedule& schedule) {
  Reenactment reenactment(plan);
  return reenactment.conclude(schedule.walk(reenactment));
}

Snapshot snapshot_at_end_of(const Plan& plan, const Walk& walk) {
  Reenactment reenactment(plan);
  return reenactment.snapshot_of(walk(reenactment));
}

Diagnosed diagnose_end_of(const Plan& plan, const Walk& walk) {
  Reenactment reenactment(plan);
  World world = walk(reenactment);
  auto deadlocks = find_deadlocks(reenactment.snapshot_of(world), plan.rules);
  return {std::move(world), std::move(deadlocks)};
}

bool ends_in_deadlock(const Plan& plan, const Walk& walk) {
  const Diagnosed end = diagnose_end_of(plan, walk);
  return std::ranges::any_of(end.deadlocks, [&](const Deadlock& deadlock) {
    return std::ranges::none_of(deadlock.actors, [&](Index actor) { return end.world.can_move(actor); });
  });
}

}  // namespace streamjam::explore
