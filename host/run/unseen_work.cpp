#include "host/run/unseen_work.hpp"

#include <algorithm>

#include "common/plan/compile.hpp"
#include "common/text/format.hpp"

namespace streamjam {
namespace {

bool has_work_at(const Pending& pending, int line, std::initializer_list<WorkState> states) {
  return std::ranges::any_of(pending.streams, [&](const Pending::Stream& stream) {
    return std::ranges::any_of(stream.work, [&](const Pending::Work& work) {
      return work.line == line && std::ranges::count(states, work.state) > 0;
    });
  });
}

bool is_unfinished(const Pending& pending, int line) {
  using enum WorkState;
  return std::ranges::count(pending.threads, line, &Pending::Thread::line) > 0 ||
         has_work_at(pending, line, {in_launch_call, queued, waiting_for_sm, running, unobserved});
}

/// Whether the real run may stand where the modelled one does, as far as this op of the model goes.
bool agrees_on(const Op& op, const Plan& described, const Pending& modelled, const Pending& real) {
  int line = op.position.line;
  if (op.invocation != no_index) {
    const Plan::Invocation& invocation = described.invocations[op.invocation];
    // Markers show nothing of what a function puts in other streams.
    if (queues_work(op.kind) && op.stream != invocation.stream) return true;
    line = invocation.position.line;
  }
  if (op.kind == OpKind::launch && has_work_at(modelled, op.position.line, {WorkState::running}))
    return has_work_at(real, line, {WorkState::running, WorkState::unobserved});
  return is_unfinished(real, line);
}

bool stands_in(const Finding& modelled, const Plan& described, const Finding& real) {
  return modelled.pending && real.pending && std::ranges::all_of(modelled.cycle, [&](const Edge& edge) {
           return std::ranges::any_of(described.ops, [&](const Op& op) {
             return op.kind != OpKind::loop && op.position.line == edge.line &&
                    agrees_on(op, described, *modelled.pending, *real.pending);
           });
         });
}

/// Returns what to tell the reader.
std::string explain_stall(const Job& job, bool profile_fits, const ExploreOptions& search, Finding& stall) {
  const Plan described = compile(job.scenario, job.profile);
  if (described.runs_functions()) {
    return text("nothing shows what function {} waits for; describe it with 'like' to get the cause",
                described.invocations[described.ops[described.first_function].invocation].function);
  }
  Finding modelled = explore_schedules(described, search).finding;
  if (modelled.verdict == Verdict::completes)
    return "the descriptions cannot hang, so a function does more, or takes longer, than its own says";
  if (modelled.verdict != Verdict::deadlock) return "a search of the descriptions found no deadlock";
  if (!stands_in(modelled, described, stall))
    return "the descriptions can deadlock, but in other steps than these; check them to see how";
  if (profile_fits || std::ranges::all_of(modelled.cycle, &Edge::observed)) stall.verdict = Verdict::deadlock;
  stall.causes = std::move(modelled.causes);
  stall.cycle = std::move(modelled.cycle);
  stall.fixes = std::move(modelled.fixes);
  return text("this cycle comes from the functions' descriptions: the run made {}, in those steps",
              stall.reason);
}

}  // namespace

std::string explain_unseen_work(const Job& job, const WatchOptions& watch, const ExploreOptions& search,
                                Outcome& outcome) {
  Finding& finding = outcome.finding;
  if (finding.verdict == Verdict::completes) {
    return job.functions == Functions::traced ? "the SMs used leave out the functions' kernels"
                                              : "these counts leave out the functions' kernels";
  }
  const bool was_cut_short = watch.deadline && outcome.elapsed >= *watch.deadline;
  if (finding.verdict != Verdict::stall || was_cut_short) return {};
  return explain_stall(job, watch.profile_fits, search, finding);
}

}  // namespace streamjam
