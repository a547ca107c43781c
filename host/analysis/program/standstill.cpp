#include "host/analysis/program/standstill.hpp"

#include <algorithm>

#include "common/text/format.hpp"
#include "host/analysis/diagnose/chains.hpp"
#include "host/analysis/program/guess.hpp"
#include "host/analysis/program/named_kernels.hpp"
#include "host/analysis/program/wait_words.hpp"

namespace streamjam::watched {
namespace {

/// How many threads wait at the same place as this one, itself included.
std::ptrdiff_t count_alike(const Observation::Thread& waiter, const Observation& observation) {
  const Id site = waiter.site(observation.now);
  return std::ranges::count_if(observation.threads, [&](const Observation::Thread& thread) {
    return thread.serves_program() && site != no_id && thread.site(observation.now) == site;
  });
}

/// Nothing shows which of the waits is the mistake, so this only decides what a report puts first. A thread
/// that waits while it holds what another needs is the likeliest, then one that waits for a result, and last
/// one that seems to wait for work. Among those, the workers of a pool come last.
Chains::Chain likeliest_chain(const ContextSnapshot& context, const Chains& chains) {
  const Observation& observation = context.observation;
  const Incident* exit = observation.incident(IncidentKind::exit);
  Chains::Chain best;
  std::tuple<bool, bool, bool, bool, bool, Index> best_rank;
  for (Index actor = 0; actor < context.snapshot.actors.size(); ++actor) {
    Chains::Chain chain = chains.from(Points::goes_on(actor));
    const Index last = chain.empty() ? no_index : chains.waits().points.actor_of(chain.back().need.waiter);
    if (last == no_index) continue;
    const bool has_lock = std::ranges::any_of(
        chain, [&](const Knot::Link& link) { return is_for_a_lock(link.need, context.snapshot); });
    const Id culprit = context.threads[last];
    const bool is_idle = looks_idle(observation.threads[culprit], observation);
    const std::tuple rank{exit != nullptr && exit->thread == context.threads[actor],
                          has_lock,
                          !is_idle,
                          is_idle && count_alike(observation.threads[culprit], observation) == 1,
                          culprit != 0,
                          no_index - chain.size()};
    if (!best.empty() && rank <= best_rank) continue;
    best = std::move(chain);
    best_rank = rank;
  }
  return best;
}

Finding describe_on_host(const ContextSnapshot& context) {
  const Snapshot snapshot = guess_progress(context, Guess::cautious);
  Chains chains(snapshot, context.rules);
  const auto chain = likeliest_chain(context, chains);
  if (chain.empty()) return {.verdict = Verdict::stall};
  const Observation& observation = context.observation;
  const Id culprit = context.threads[chains.waits().points.actor_of(chain.back().need.waiter)];
  const auto alike = count_alike(observation.threads[culprit], observation);
  const auto all = std::ranges::count_if(observation.threads, &Observation::Thread::serves_program);
  Finding finding = std::move(chains).describe_stall(chain);
  Edge& last = finding.cycle.back();
  if (alike > 1) last.why = text("waits, like {} more at this line, for", alike - 1);
  last.because = all == 1 ? "only another thread could end that wait, and there is none"
                          : "only another thread could end that wait, and all of them wait too";
  finding.causes.push_back(Cause::missing_signal);
  if (alike > 1 && last.waits_for == "a future")
    finding.fixes.push_back(
        {"never let a pool's task wait for another task of the same pool: give those a pool of their own"});
  if (observation.threads[culprit].wait.kind == WaitKind::python_lock && last.waits_for.starts_with("lock"))
    finding.fixes.push_back(
        {"nothing shows who holds this lock: look for threads that take two locks in different orders"});
  for (const Knot::Link& link : chain) {
    if (is_for_a_lock(link.need, snapshot))
      finding.fixes.push_back({text("release {} before waiting for {}",
                                    snapshot.host_waits[link.need.subject].object, last.waits_for)});
  }
  finding.fixes.push_back(
      {"give every wait its signal: look for a path that leaves it out, or a thread that ended first"});
  return finding;
}

/// A callback could still end the waits, so the chain leads to whatever holds that up.
Finding describe_on_gpu(const Observation& observation, const Rules& rules) {
  for (const Id domain : observation.active_domains()) {
    const ContextSnapshot context(observation, rules, domain, least_wait);
    const Snapshot snapshot = likeliest_progress(context);
    Chains chains(snapshot, rules);
    if (const auto chain = chains.most_telling(Snapshot::Activity::host_wait); !chain.empty())
      return describe_chain(context, std::move(chains), chain);
  }
  return {.verdict = Verdict::stall};
}

}  // namespace

std::optional<Hang> find_standstill(const Observation& observation, const Rules& rules, Stamp before) {
  const HostWaits waits(observation, least_wait);
  const auto has_run_callback = [&](const auto& stream) { return stream.facts.callback_returned > before; };
  if (waits.is_anyone_free || std::ranges::any_of(observation.streams, has_run_callback)) return std::nullopt;
  Hang hang{.kind = Hang::Kind::standstill, .is_inferred = true};
  for (Id index = 0; index < observation.threads.size(); ++index) {
    const Observation::Thread& thread = observation.threads[index];
    if (!thread.serves_program()) continue;
    if (!waits.of[index].is_waiting || thread.wait.since > before) return std::nullopt;
    hang.waits.push_back(thread.wait.since);
    hang.threads.push_back(index);
  }
  // With no thread of its own left, a process is kept alive by the driver's.
  const auto is_alive = [](const auto& thread) { return thread.id != 0; };
  if (std::ranges::none_of(observation.threads, is_alive)) return std::nullopt;
  hang.finding = waits.awaits_gpu
                     ? describe_on_gpu(observation, rules)
                     : describe_on_host(ContextSnapshot(observation, rules,
                                                        observation.active_domains().front(), least_wait));
  if (!hang.finding.pending) return hang;
  for (Pending::Thread& thread : hang.finding.pending->threads) {
    const auto is_its_own = [&](const Edge& edge) { return edge.waiter == "thread " + thread.name; };
    thread.stuck_behind_cycle = std::ranges::none_of(hang.finding.cycle, is_its_own);
  }
  return hang;
}

}  // namespace streamjam::watched
