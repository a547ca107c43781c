#include "host/harness/replay/conductor.hpp"

#include <algorithm>
#include <functional>
#include <thread>

#include "common/text/format.hpp"

namespace streamjam {
namespace {

using namespace std::chrono_literals;
using Event = Cue::Event;

/// The journal cannot show when a blocked call has reached the point where it waits inside the driver, or
/// when a copy has ended. The conductor pauses for these times instead.
constexpr Duration time_to_take_lock = 25ms;
constexpr Duration time_to_settle = 2ms;
/// A schedule may end with a deadlock in which other threads have no part. They are held back while the
/// watchdog confirms it, since they could otherwise end the run first with an error of their own.
constexpr Duration time_to_name_a_deadlock = 200ms;

class Conductor {
 public:
  Conductor(const Journal& journal, const std::vector<Cue>& cues)
      : journal_(journal),
        plan_(journal.plan()),
        cues_(cues),
        actors_(plan_.actors),
        lanes_(plan_.lanes.size()) {
    for (const Cue& cue : cues) {
      const Op& op = plan_.ops[cue.op];
      if (cue.event == Event::starts && op.kind == OpKind::launch) lanes_[op.lane].all_starts += cue.times;
      if (cue.is_of_step() && cue.event != Event::returns && op.kernels > 0)
        lanes_[op.lane].all_launches += cue.times * op.kernels;
      if (cue.is_of_step()) actors_[op.actor].final_block = cue.event == Event::blocks ? &cue : nullptr;
    }
    replayed_.steps = cues.size();
  }

  Replayed run() && {
    wait_until([&] { return load(journal_.run->phase) != Phase::setting_up; }, 24h);
    while (replayed_.followed < cues_.size() && follow(cues_[replayed_.followed])) ++replayed_.followed;
    if (replayed_.followed == cues_.size()) pause(time_to_name_a_deadlock);
    for (ActorRecord& actor : journal_.actors) store(actor.gate, never);
    for (LaneGate& gate : journal_.gates) store(gate.open_until, never);
    wait_until([] { return false; }, 24h);
    return std::move(replayed_);
  }

 private:
  /// How far the schedule has taken one actor, which is a thread or a callback.
  struct Actor {
    /// The value that ActorRecord::turns will have once every step that was let through has ended. A step
    /// adds 1 to that counter when it begins, and 1 when it ends.
    std::uint64_t turns = 0;
    /// Whether the actor is blocked in a call that may hold or need the driver's lock.
    bool contends = false;
    /// The actor's last cue if that cue leaves it blocked, and otherwise nullptr. The flag is set once that
    /// cue is given.
    const Cue* final_block = nullptr;
    bool is_in_final_block = false;
  };

  /// How far the schedule has taken one lane, which is the work that one thread queues in one stream.
  struct Lane {
    /// How many kernels the whole schedule launches in this lane, and how many of those it starts.
    std::uint64_t all_launches = 0;
    std::uint64_t all_starts = 0;
    // In both arrays, element 0 counts kernels and element 1 counts callbacks.
    std::array<std::uint32_t, 2> starts{};
    std::array<std::uint32_t, 2> ends{};
  };

  bool follow(const Cue& cue) {
    const Op& op = plan_.ops[cue.op];
    for (std::uint64_t time = 0; time < (cue.event == Event::wave_ends ? 1 : cue.times); ++time) {
      if (cue.is_of_step() ? follow_step(cue, op) : follow_work(cue, op)) continue;
      if (!journal_.is_released()) diverge(op.position.line, failure_of(cue, op));
      return false;
    }
    const bool may_free_a_call = cue.event == Event::returns || cue.event == Event::ends;
    if (may_free_a_call && std::ranges::any_of(actors_, &Actor::contends)) pause(time_to_settle);
    return true;
  }

  bool follow_step(const Cue& cue, const Op& op) {
    Actor& actor = actors_[op.actor];
    ActorRecord& record = journal_.actors[op.actor];
    if (cue.event != Event::returns) {
      actor.turns += 2;
      // A thread that is held at its gate skips `await_blocked`. One that is to stay in it must really wait.
      const bool must_wait = op.kind == OpKind::await_blocked && actor.final_block == &cue;
      store(record.gate, must_wait ? never : actor.turns - 1);
      if (!await([&] { return load(record.turns) >= actor.turns - 1; }) || load(record.op) != op.id)
        return false;
    }
    actor.contends =
        cue.event == Event::blocks && calls_cuda(op.kind) && plan_.rules.of(op.call).needs != Lock::none;
    if (cue.event != Event::blocks) return await([&] { return load(record.turns) >= actor.turns; });
    actor.is_in_final_block = actor.final_block == &cue;
    if (calls_cuda(op.kind)) pause(actor.contends ? time_to_take_lock : time_to_settle);
    return true;
  }

  bool follow_work(const Cue& cue, const Op& op) {
    Lane& lane = lanes_[op.lane];
    LaneGate& gate = journal_.gates[op.lane];
    const LaneProgress& progress = journal_.progress[op.lane];
    const bool is_kernel = op.kind == OpKind::launch;
    const auto reaches = [&](const std::uint32_t& counter, std::uint32_t number) {
      return await([&] { return reached(load(counter), number); });
    };
    if (cue.event == Event::starts)
      return reaches(is_kernel ? gate.started : progress.callbacks_started,
                     ++lane.starts.at(is_kernel ? 0 : 1));
    if (op.kind == OpKind::callback) return reaches(progress.callbacks_finished, ++lane.ends[1]);
    if (is_kernel && cue.event == Event::ends) {
      store(gate.open_until, block_at_gate(++lane.ends[0], 0));
      return reaches(gate.ended, lane.ends[0]);
    }
    if (is_kernel)
      store(gate.open_until, block_at_gate(lane.ends[0], static_cast<std::uint32_t>(cue.blocks)));
    constexpr std::uint64_t slow_bytes_per_nanosecond = 4;
    pause(time_to_settle + op.time + Duration(op.work.transfer.bytes / slow_bytes_per_nanosecond));
    return true;
  }

  [[nodiscard]] std::string failure_of(const Cue& cue, const Op& op) const {
    const std::string& thread = plan_.threads[op.thread].name;
    if (!cue.is_of_step()) {
      return text("{} did not {} in stream {}", op.kind == OpKind::launch ? "kernel " + op.name : op.label,
                  cue.event == Event::starts ? "start" : "end", plan_.streams[op.stream].name);
    }
    const ActorRecord& record = journal_.actors[op.actor];
    const bool is_inside = load(record.turns) % 2 == 1 && load(record.op) == op.id;
    return is_inside ? text("'{}' did not return in thread {}", op.label, thread)
                     : text("thread {} did not come to '{}'", thread, op.label);
  }

  /// Records a divergence if a call returns, or a kernel starts, that the schedule leaves blocked to the end.
  /// An event that only happens earlier than scheduled is harmless.
  void check_blocked_work_stays_blocked() {
    for (Index index = 0; index < actors_.size(); ++index) {
      const Actor& actor = actors_[index];
      if (!actor.is_in_final_block || load(journal_.actors[index].turns) < actor.turns) continue;
      const Op& op = plan_.ops[actor.final_block->op];
      diverge(op.position.line, text("'{}' returned in thread {}, where the schedule has it blocked",
                                     op.label, plan_.threads[op.thread].name));
    }
    for (Index index = 0; index < lanes_.size(); ++index) {
      const Lane& lane = lanes_[index];
      if (lane.all_launches == lane.all_starts || load(journal_.gates[index].started) <= lane.all_starts)
        continue;
      diverge(0, text("a kernel of thread {} started in stream {}, where the schedule has it waiting",
                      plan_.threads[plan_.lanes[index].thread].name,
                      plan_.streams[plan_.lanes[index].stream].name));
    }
  }

  void diverge(int line, std::string what) {
    if (!replayed_.divergence) replayed_.divergence = {replayed_.followed + 1, line, std::move(what)};
  }

  bool await(const std::function<bool()>& has_happened) {
    return wait_until(has_happened, 1s + plan_.longest_step);
  }
  void pause(Duration time) {
    wait_until([] { return false; }, time);
  }

  bool wait_until(const std::function<bool()>& is_done, Duration patience) {
    for (const auto began = Clock::now(); !is_done();) {
      const Duration waited = Clock::now() - began;
      if (waited > patience || journal_.is_released()) return false;
      if (!replayed_.divergence) check_blocked_work_stays_blocked();
      std::this_thread::sleep_for(std::min<Duration>(waited / 8, 1ms));
    }
    return true;
  }

  const Journal& journal_;
  const Plan& plan_;
  const std::vector<Cue>& cues_;
  std::vector<Actor> actors_;
  std::vector<Lane> lanes_;
  Replayed replayed_;
};

}  // namespace

void close_gates(const Journal& journal) {
  journal.run->is_gated = true;
}

Replayed conduct(const Journal& journal, const std::vector<Cue>& cues) {
  return Conductor(journal, cues).run();
}

}  // namespace streamjam
