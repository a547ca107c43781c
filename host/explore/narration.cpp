#include "host/explore/narration.hpp"

#include <algorithm>
#include <utility>

#include "common/base/limits.hpp"
#include "common/text/format.hpp"

namespace streamjam::explore {
namespace {

using Event = Cue::Event;

/// Whether the move wins a race that only the driver decides.
bool is_drivers_choice(const World& world, Move move, Move rival) {
  if (rival == move || !world.is_spontaneous(rival)) {
    return rival.kind == move.kind && rival.who == move.who && rival.choice != move.choice;
  }
  const auto op_of = [&](Move one) {
    return one.kind == Move::Kind::actor ? world.step_of(one.who) : world.gpu().task_of(one.who).op;
  };
  const Op& other = *op_of(rival);
  // When a sync or a barrier returns makes no difference, since the next step waits for its cue.
  if (rival.kind == Move::Kind::actor)
    return calls_cuda(other.kind) && world.plan().rules.of(other.call).needs != Lock::none;
  if (rival.kind == Move::Kind::finish) return !world.is_spontaneous(move);
  return other.kind == op_of(move)->kind &&
         (other.kind == OpKind::callback || other.work.shape.grid + op_of(move)->work.shape.grid > 2);
}

}  // namespace

void Narration::before_move(const World& world, Move move) {
  if (open_step_ != nullptr) add({Event::blocks, std::exchange(open_step_, nullptr)->id});
  if (move.kind == Move::Kind::stop) return;
  if (!rests_on_driver_ && left_out_ == 0 && !world.semantics().only_promised_progress) {
    world.list_moves(moves_);
    rests_on_driver_ =
        std::ranges::any_of(moves_, [&](Move rival) { return is_drivers_choice(world, move, rival); });
  }
  if (move.kind != Move::Kind::finish || world.gpu().blocks_to_place(move.who) == 0) return;
  const Op& kernel = *world.gpu().task_of(move.who).op;
  add({.event = Event::wave_ends,
       .op = kernel.id,
       .blocks = kernel.work.shape.grid - world.gpu().blocks_to_place(move.who)});
}

void Narration::step_ended(const Op& op) {
  add({std::exchange(open_step_, nullptr) != nullptr ? Event::runs : Event::returns, op.id});
}

void Narration::task_started(const Op& op) {
  if (op.kind == OpKind::launch || op.kind == OpKind::callback) add({Event::starts, op.id});
}

void Narration::task_finished(const Op& op) {
  if (row_of(op.kind).object != OpObject::event) add({Event::ends, op.id});
}

void Narration::add(Cue cue) {
  if (!cues_.empty() && cues_.back().event == cue.event && cues_.back().op == cue.op) {
    ++cues_.back().times;
    cues_.back().blocks = cue.blocks;
    return;
  }
  cues_.push_back(cue);
  if (cues_.size() <= limits::schedule_steps) return;
  cues_.pop_front();
  ++left_out_;
}

Exploration::Step Narration::in_words(const Cue& cue) const {
  const Op& op = plan_.ops[cue.op];
  const std::string& thread = plan_.threads[op.thread].name;
  const auto stream = op.stream == no_index || op.kind == OpKind::sync_stream ||
                              op.kind == OpKind::create_stream || op.kind == OpKind::destroy_stream
                          ? ""
                          : " in " + plan_.streams[op.stream].name;
  if (!cue.is_of_step()) {
    const auto what = op.kind == OpKind::launch ? "kernel " + op.name : op.label;
    const auto does = cue.event == Event::wave_ends ? "ends a wave of blocks" : name_of(cue.event);
    return {"GPU", text("{} {}{}", what, does, stream), op.position.line, cue, thread};
  }
  const auto who = text("{} {}", op.actor == op.thread ? "thread" : "callback of", thread);
  const auto half = cue.event == Event::runs ? "" : text(": {}", name_of(cue.event));
  return {who, op.label + stream + half, op.position.line, cue, thread};
}

void Narration::end_last_step(const World& world) {
  if (open_step_ != nullptr)
    add({world.error() ? Event::runs : Event::blocks, std::exchange(open_step_, nullptr)->id});
}

Exploration Narration::to_exploration(const World& world, std::set<Index> actors) {
  for (const Cue& cue : cues_) {
    const Op& op = plan_.ops[cue.op];
    actors.insert(op.kind == OpKind::callback && !cue.is_of_step() ? plan_.lanes[op.lane].callback_actor
                                                                   : op.actor);
  }
  for (const Index actor : actors) {
    const Op* step = world.step_of(actor);
    if (step != nullptr && !world.error() && !world.is_inside_step(actor) && !world.can_move(actor))
      add({Event::blocks, step->id});
  }
  Exploration exploration{.steps_left_out = left_out_,
                          .rests_on_driver = rests_on_driver_ || world.semantics().only_promised_progress};
  for (const Cue& cue : cues_) exploration.steps.push_back(in_words(cue));
  exploration.replay.assign(cues_.begin(), cues_.end());
  return exploration;
}

}  // namespace streamjam::explore
