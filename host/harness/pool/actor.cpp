#include "host/harness/pool/actor.hpp"

#include <unistd.h>
#include <stdexcept>

#include "host/harness/pool/nvtx_range.hpp"

namespace streamjam {
namespace {

void pass_time(HostSync& sync, const Op& op) {
  if (op.kind == OpKind::spin) {
    sync.spin(op.time);
  } else {
    sync.sleep(op.time);
  }
}

/// Performs a host step that never waits. Throws for any other step, so that none is silently left out.
void release_waiters(HostSync& sync, const Op& op) {
  if (op.kind == OpKind::set) {
    sync.wake_waiters(op.sets.flag);
  } else if (op.kind == OpKind::unlock) {
    sync.unlock(op.object);
  } else {
    throw std::logic_error("the pool cannot perform step '" + op.label + "'");
  }
}

}  // namespace

Actor::Actor(Stage& stage, Index index, const PoolOptions& options)
    : stage_(stage),
      journal_(stage.journal),
      plan_(journal_.plan()),
      index_(index),
      writer_(journal_, index, stage.lanes),
      is_gated_(journal_.run->is_gated),
      spans_(journal_.step_spans(index)),
      jitter_(options.jitter),
      random_([&] {
        std::seed_seq seeds{options.seed, options.seed >> 32U, std::uint64_t{index}};
        return std::minstd_rand(seeds);
      }()) {
  NvtxRange::initialize();
  const bool attends_to_each_step =
      is_gated_ || !spans_.empty() || jitter_ > Duration::zero() || NvtxRange::has_tool();
  if (index < plan_.threads.size() && !attends_to_each_step)
    shortcuts_ = shortcuts_in(plan_, plan_.threads[index].routine);
}

void Actor::warm_up(Index routine) {
  prepare(routine);
  // The journal's pages are given memory when they are first written, which takes as long as a launch.
  for (const Index id : plan_.routines[routine]) {
    const Op& op = plan_.ops[id];
    store(journal_.ops[id].executions, 0);
    if (queues_work(op.kind)) store(journal_.ring(op.lane).front().count, 0);
  }
}

void Actor::prepare(Index routine) {
  rounds_.resize(std::max(rounds_.size(), plan_.routines[routine].size()));
  store(journal_.actors[index_].thread_id, gettid());
}

bool Actor::perform(Index routine) noexcept {
  const Plan::Routine& steps = plan_.routines[routine];
  Index place = 0;
  // A Streak may have gone on to a later step.
  const auto failed_op = [&, &record = journal_.actors[index_]]() -> Index {
    return load(record.turns) % 2 == 1 ? load(record.op) : steps[place];
  };
  try {
    prepare(routine);

    while (place < steps.size()) {
      const Op& op = plan_.ops[steps[place]];
      if (op.kind != OpKind::loop) {
        place += perform_from(steps, place);
      } else if (++rounds_[place] < op.times) {
        place = op.object;
      } else {
        rounds_[place++] = 0;
      }
    }
    return true;
  } catch (const DriverError& error) {
    journal_.fail(failed_op(), error.name, error.what());
  } catch (const std::exception& error) {
    journal_.fail(failed_op(), "system", error.what());
  } catch (const Released&) {
    return false;
  }
  return false;
}

void Actor::perform_callback(const Op& callback, std::uint32_t callbacks_before) noexcept {
  StepSpan* span = spans_.empty() ? nullptr : &begin_span(callback, 0, callbacks_before);
  const auto spans_before = load(journal_.actors[index_].spans);
  perform(callback.object);
  // The callback's own steps may have gone round the ring, and taken its slot.
  if (span != nullptr && load(journal_.actors[index_].spans) - spans_before < spans_.size())
    store(span->end, stamp_now());
}

Index Actor::perform_from(const Plan::Routine& steps, Index place) {
  const Op& op = plan_.ops[steps[place]];
  const Shortcut shortcut = shortcuts_.empty() ? Shortcut() : shortcuts_[place];
  if (shortcut.is_whole_loop) {
    perform_step(op, op.times * plan_.ops[steps[place + 1]].times);
    return 2;
  }
  if (shortcut.alike_steps > 1 && op.lane == streak_lane_ && stage_.lanes[op.lane].has_room()) {
    stage_.sync.throw_if_released();
    return writer_.launch_steps(*stage_.driver, op, shortcut.alike_steps);
  }
  perform_step(op, op.times);
  return 1;
}

void Actor::perform_step(const Op& op, std::uint64_t times) {
  [[maybe_unused]] const NvtxRange range(op.label.c_str());
  const auto done = load(journal_.ops[op.id].executions);
  const auto last = done + times;
  for (auto ordinal = done + 1; ordinal <= last;) {
    stage_.sync.throw_if_released();
    if (jitter_ > Duration::zero()) pause();
    if (is_gated_) wait_for_cue();
    if (queues_work(op.kind) && !stage_.lanes[op.lane].has_room()) wait_for_room(op, ordinal);
    if (!spans_.empty()) [[unlikely]] {
      perform_and_record(op, ordinal++);
      continue;
    }
    if (op.is_plain_launch && op.lane == streak_lane_ && !op.checks_lifetime &&
        !FirstUses::concerns(op, ordinal)) {
      ordinal += writer_.launch_again(*stage_.driver, op, ordinal, last - ordinal + 1);
      continue;
    }
    perform_once(op, ordinal++);
    streak_lane_ = op.is_plain_launch ? op.lane : no_index;
  }
}

void Actor::perform_and_record(const Op& op, std::uint64_t ordinal) {
  const LaneWriter* lane = queues_work(op.kind) ? &stage_.lanes[op.lane] : nullptr;
  StepSpan& span = lane == nullptr
                       ? begin_span(op, 0, 0)
                       : begin_span(op, lane->request_for(op, ordinal).kernels_before, lane->callbacks());
  perform_once(op, ordinal);
  store(span.end, stamp_now());
}

StepSpan& Actor::begin_span(const Op& op, std::uint32_t kernels_before, std::uint32_t callbacks_before) {
  std::uint64_t& count = journal_.actors[index_].spans;
  StepSpan& span = spans_[load(count) % spans_.size()];
  store(span.op, static_cast<std::uint32_t>(op.id));
  store(span.kernels_before, kernels_before);
  store(span.callbacks_before, callbacks_before);
  store(span.end, 0);
  store(span.begin, stamp_now());
  store(count, load(count) + 1);
  return span;
}

void Actor::perform_once(const Op& op, std::uint64_t ordinal) {
  if (calls_cuda(op.kind)) {
    call_cuda(op, ordinal);
  } else {
    perform_host_step(op, ordinal);
  }
}

void Actor::pause() {
  constexpr Duration shortest_true_sleep = std::chrono::microseconds(200);
  const Duration time(std::uniform_int_distribution<Duration::rep>(0, jitter_.count())(random_));
  if (time < shortest_true_sleep) {
    stage_.sync.spin(time);
  } else {
    stage_.sync.sleep(time);
  }
  streak_lane_ = no_index;
}

void Actor::wait_for_cue() {
  const ActorRecord& record = journal_.actors[index_];
  stage_.sync.poll([&] { return load(record.turns) < load(record.gate); });
  is_gated_ = load(record.gate) != never;
  streak_lane_ = no_index;
}

void Actor::perform_host_step(const Op& op, std::uint64_t ordinal) {
  HostSync& sync = stage_.sync;
  const auto raised_to = writer_.begin_host_step(op, ordinal);
  // A replay's cues already put the steps in order, so it skips the waits that only serve to do that.
  switch (row_of(op.kind).waits_for) {
    case OpWait::mutex: sync.lock(op.object); break;
    case OpWait::flag: sync.await(op.waits, ordinal * op.count); break;
    case OpWait::barrier: sync.meet(op.object, raised_to); break;
    case OpWait::time:
      if (!is_gated_) pass_time(sync, op);
      break;
    case OpWait::blocked_threads:
      if (!is_gated_) sync.await_blocked(plan_.groups[op.object]);
      break;
    case OpWait::nothing:
    case OpWait::driver:
    case OpWait::unknown: release_waiters(sync, op); break;
  }
  writer_.end_step(op);
  if (op.kind == OpKind::lock) sync.show_owner(op.object, index_);
}

void Actor::call_cuda(const Op& op, std::uint64_t ordinal) {
  if (op.checks_lifetime) {
    if (const auto misuse = stage_.lifetimes.use(op)) throw DriverError(misuse->name, misuse->message);
  }
  const bool is_first_use = FirstUses::concerns(op, ordinal);
  stage_.driver->call(writer_.begin_call(op, ordinal, is_first_use ? stage_.call_of(op) : op.call));
  if (is_first_use) stage_.note_first_use(op);
  stage_.lifetimes.note_creation(op);
  writer_.end_step(op);
}

void Actor::wait_for_room(const Op& op, std::uint64_t ordinal) {
  writer_.begin_wait_for_room(op, ordinal);
  stage_.sync.poll([&] { return stage_.lanes[op.lane].has_room(); });
  writer_.end_wait_for_room();
}

}  // namespace streamjam
