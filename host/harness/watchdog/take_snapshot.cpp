#include "host/harness/watchdog/take_snapshot.hpp"

#include <algorithm>
#include <map>

#include "host/harness/watchdog/lane_reader.hpp"

namespace streamjam {
namespace {

using Activity = Snapshot::Activity;

Activity activity_in(const Op& op) {
  switch (row_of(op.kind).waits_for) {
    case OpWait::mutex: return Activity::lock;
    case OpWait::flag: return Activity::await;
    case OpWait::barrier: return Activity::barrier;
    case OpWait::blocked_threads: return Activity::await_blocked;
    case OpWait::time: return Activity::sleep;
    case OpWait::driver: return op.runs_function ? Activity::running : Activity::cuda_call;
    // No deadlock is claimed through an unknown wait. If the thread stays in it, the run ends as a stall.
    case OpWait::unknown:
    case OpWait::nothing: break;
  }
  return Activity::running;
}

class SnapshotTaker {
 public:
  explicit SnapshotTaker(const Journal& journal) : journal_(journal), plan_(journal.plan()) {}

  /// The order of these reads is the one that Journal asks for.
  Snapshot take() && {
    for (const OpRecord& op : journal_.ops) executions_.push_back(load(op.executions));
    snapshot_.actors.resize(plan_.actors);
    submitting_lanes_.resize(plan_.actors, no_index);
    for (Index actor = 0; actor < plan_.actors; ++actor) read_actor(actor);
    for (Index thread = 0; thread < plan_.threads.size(); ++thread) {
      Snapshot::Actor& actor = snapshot_.actors[thread];
      actor.name = plan_.threads[thread].name;
      actor.group = plan_.groups[plan_.threads[thread].group].name;
      actor.will_raise = still_to_raise(plan_.threads[thread].routine, 1, 1);
    }
    for (Index mutex = 0; mutex < plan_.mutexes.size(); ++mutex) {
      snapshot_.mutexes.push_back({plan_.mutexes[mutex], load(journal_.mutex_owners[mutex]) - 1});
    }
    for (Index lane = 0; lane < plan_.lanes.size(); ++lane) add_lane(lane);
    for (Index flag = 0; flag < plan_.flags.size(); ++flag) {
      snapshot_.flags.push_back({plan_.flags[flag].name, journal_.flag_value(flag)});
    }
    for (const Plan::Stream& stream : plan_.streams)
      snapshot_.streams.push_back({stream.name, stream.written, stream.traits});
    return std::move(snapshot_);
  }

 private:
  void read_actor(Index index) {
    const ActorRecord& record = journal_.actors[index];
    Snapshot::Actor& actor = snapshot_.actors[index];
    if (load(record.ended) != 0) actor.activity = Activity::ended;
    actor.turn = load(record.turns);
    const Op& op = plan_.ops[load(record.op)];
    const auto ordinal = load(record.ordinal);
    actor.call = static_cast<Call>(load(record.call));
    actor.entered = load(record.entered);
    actor.record = load(record.record);
    const auto generation = op.kind == OpKind::barrier ? journal_.flag_value(op.sets.flag) : 0;
    if (actor.turn % 2 == 0 || load(record.turns) != actor.turn) return;

    actor.activity = activity_in(op);
    actor.function = op.function;
    actor.subject = op.runs_function ? plan_.invocations[op.invocation].function : op.name;
    actor.written = op.written;
    actor.place = {plan_.file, op.position.line};
    actor.round = op.round_if_in_loop(ordinal);
    actor.stream = op.stream;
    if (calls_cuda(op.kind) && actor.entered == 0) {
      actor.activity = Activity::sleep;
    } else if (queues_work(op.kind)) {
      submitting_lanes_[index] = op.lane;
    } else if (op.kind == OpKind::sync_event) {
      actor.event = op.object;
    } else if (op.kind == OpKind::lock) {
      actor.mutex = op.object;
    } else if (op.kind == OpKind::await) {
      actor.waits = {{op.waits, ordinal * op.count}};
    } else if (op.kind == OpKind::barrier) {
      for (const Index party : plan_.barriers[op.object].parties) actor.waits.push_back({party, generation});
    } else if (op.kind == OpKind::await_blocked) {
      const Plan::ThreadGroup& group = plan_.groups[op.object];
      for (Index copy = 0; copy < group.count; ++copy) actor.awaited_actors.push_back(group.first + copy);
    }
  }

  /// What a routine has yet to raise by the end of its `ordinal`-th run, out of `runs`.
  [[nodiscard]] std::vector<Raise> still_to_raise(Index routine, std::uint64_t ordinal,
                                                  std::uint64_t runs) const {
    std::map<Index, std::uint64_t> amounts;
    for (const Index id : plan_.routines[routine]) {
      const auto due = plan_.ops[id].total / runs * ordinal;
      if (due <= executions_[id]) continue;
      for (const Raise& raise : plan_.ops[id].raises)
        amounts[raise.flag] += raise.amount * (due - executions_[id]);
    }
    std::vector<Raise> raises;
    raises.reserve(amounts.size());
    for (const auto& [flag, amount] : amounts) raises.push_back({flag, amount});
    return raises;
  }

  void add_lane(Index index) {
    const Plan::Lane& lane = plan_.lanes[index];
    const Index first = snapshot_.work.size();
    const auto running_callback = read_lane(journal_, index, snapshot_.work);

    Snapshot::Actor& thread = snapshot_.actors[lane.thread];
    for (Index work = snapshot_.work.size(); work-- > first && submitting_lanes_[lane.thread] == index;) {
      if (snapshot_.work[work].returned != never) break;
      thread.work = work;
    }
    if (lane.callback_actor == no_index) return;
    Snapshot::Actor& callback = snapshot_.actors[lane.callback_actor];
    callback.name = thread.name;
    callback.group = thread.group;
    callback.is_callback = true;
    if (!running_callback) {
      callback.activity = Activity::ended;
      return;
    }
    callback.performs = running_callback->work;
    callback.will_raise =
        still_to_raise(running_callback->op->object, running_callback->ordinal, running_callback->op->total);
  }

  const Journal& journal_;
  const Plan& plan_;
  std::vector<std::uint64_t> executions_;
  /// By actor: the lane that its present call puts work in.
  std::vector<Index> submitting_lanes_;
  Snapshot snapshot_;
};

}  // namespace

Snapshot take_snapshot(const Journal& journal) {
  return SnapshotTaker(journal).take();
}

}  // namespace streamjam
