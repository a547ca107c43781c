#include "host/explore/promises.hpp"

#include <algorithm>
#include <optional>

#include "common/text/format.hpp"
#include "host/explore/hazards.hpp"
#include "host/explore/independence.hpp"

namespace streamjam::explore {
namespace {

/// Work that has begun and is waiting. CUDA may count that as progress for ever.
std::optional<model::Task> find_spinner(const World& world) {
  for (const Index stream : world.gpu().busy_streams()) {
    const model::Task task = world.gpu().task_of(stream);
    if (world.gpu().has_begun(stream) && !world.may_end(task)) return task;
  }
  return std::nullopt;
}

/// The first thread at a step that `matches`, or nullptr.
template <typename Matches>
const Op* find_step(const World& world, Matches matches) {
  for (Index thread = 0; thread < world.plan().threads.size(); ++thread) {
    if (const Op* op = world.step_of(thread); op != nullptr && matches(*op)) return op;
  }
  return nullptr;
}

std::string name_of_work(const Op& op) {
  return op.kind == OpKind::launch ? "kernel " + op.name : op.label;
}

/// The first call or work that could go on, and is not promised to.
std::string first_starved(const World& world) {
  std::vector<Move> moves;
  world.list_moves(moves);
  std::erase_if(moves, [](Move move) { return move.kind == Move::Kind::stop; });
  if (moves.empty()) return "its own other blocks";
  const Plan& plan = world.plan();
  if (moves.front().kind == Move::Kind::actor) {
    const Op& call = *world.step_of(moves.front().who);
    return text("thread {} in {} (line {})", plan.threads[call.thread].name, call.function,
                call.position.line);
  }
  const Op& work = *world.gpu().task_of(moves.front().who).op;
  return text("{} in stream {} (line {})", name_of_work(work), plan.streams[work.stream].name,
              work.position.line);
}

}  // namespace

bool is_progress_promised(const World& world, const std::vector<Move>& moves) {
  const bool needs_no_promise = std::ranges::any_of(moves, [&](Move move) {
    return move.kind == Move::Kind::finish ||
           (move.kind == Move::Kind::actor && !calls_cuda(world.step_of(move.who)->kind));
  });
  if (needs_no_promise) return true;
  if (find_spinner(world)) return false;
  // Once every thread has ended, the run waits for the device.
  return find_step(world, [](const Op& op) { return calls_cuda(op.kind); }) != nullptr ||
         find_step(world, [](const Op&) { return true; }) == nullptr;
}

bool may_need_more_than_promised(const Plan& plan) {
  std::vector<bool> is_awaited(plan.flags.size());
  for (const Op& op : plan.ops) {
    if (op.waits != no_index) is_awaited[op.waits] = true;
  }
  // The holder of a mutex that commutes only performs host steps, and those always proceed.
  const auto commutes = independent_host_steps(plan);
  const auto takes_part_in_a_wait = [&](const Op& op) {
    return (may_wait(op) && (op.kind != OpKind::lock || !commutes[op.id])) ||
           std::ranges::any_of(op.raises, [&](const Raise& raise) { return is_awaited[raise.flag]; });
  };
  bool may_need_more = false;
  for (const Op& op : plan.ops) {
    if (queues_work(op.kind))
      plan.for_op_and_inner(op, [&](const Op& inner) { may_need_more |= takes_part_in_a_wait(inner); });
  }
  return may_need_more;
}

Finding lack_of_promise(const World& world) {
  const Plan& plan = world.plan();
  Finding finding{.verdict = Verdict::deadlock, .causes = {Cause::no_progress_guarantee}};
  Edge edge{.waits_for = first_starved(world), .file = plan.file};
  const auto spinner = find_spinner(world);
  const Op* op =
      spinner ? spinner->op : find_step(world, [](const Op& step) { return step.kind == OpKind::await; });
  if (op == nullptr) op = find_step(world, [](const Op&) { return true; });
  const auto waits =
      op->waits != no_index ? "waits for flag " + plan.flags[op->waits].name : std::string("waits");
  if (spinner) {
    edge.waiter = name_of_work(*op);
    edge.why = text("{} in stream {}, and meanwhile CUDA promises no progress to", waits,
                    plan.streams[op->stream].name);
    finding.round = op->round_of(world.ordinal_of(*spinner));
    finding.fixes = {
        {text("queue {} only behind what it waits for: in the same stream, or after an event", edge.waiter)}};
  } else {
    edge.waiter = "thread " + plan.threads[op->thread].name;
    edge.why = text("{} while no thread is in a CUDA call, and then CUDA need not start", waits);
    finding.round = op->round_of(world.executions(op->id) + 1);
    finding.fixes = {{"wait for the GPU with a sync of its stream or of an event"}};
  }
  edge.line = op->position.line;
  finding.cycle = {edge};
  return finding;
}

}  // namespace streamjam::explore
