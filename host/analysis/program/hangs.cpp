#include "host/analysis/program/hangs.hpp"

#include <algorithm>
#include <numeric>
#include <set>

#include "common/text/format.hpp"
#include "common/text/units.hpp"
#include "host/analysis/diagnose/chains.hpp"
#include "host/analysis/diagnose/describe.hpp"
#include "host/analysis/diagnose/diagnose.hpp"
#include "host/analysis/program/guess.hpp"
#include "host/analysis/program/named_kernels.hpp"
#include "host/analysis/program/standstill.hpp"

namespace streamjam::watched {
namespace {

bool has_work(const Observation& observation) {
  return std::ranges::any_of(observation.streams, [](const auto& stream) { return !stream.work.empty(); });
}

bool is_still_fed(const Observation::Stream& stream, Stamp since) {
  return !stream.work.empty() && stream.work.back().entered > since;
}

/// Host functions are the only work whose progress within a busy stream can be seen.
bool has_advanced_towards(const Entry& call, const Observation& observation, Stamp since) {
  return std::ranges::any_of(observation.streams, [&](const auto& stream) {
    return stream.facts.callback_finished < call.entered && stream.facts.callback_returned > since;
  });
}

const Entry* oldest_call(const Observation& observation, Stamp before) {
  const Entry* oldest = nullptr;
  for (const auto& thread : observation.threads) {
    const Entry* call = thread.open_call(observation.now);
    if (call == nullptr || call->entered > before || has_advanced_towards(*call, observation, before))
      continue;
    // Compiling a module can take minutes.
    if (is_first_use(call->call) && !has_work(observation)) continue;
    if (call->is_poll && call->stream != no_id && is_still_fed(observation.streams[call->stream], before))
      continue;
    if (oldest == nullptr || call->entered < oldest->entered) oldest = call;
  }
  return oldest;
}

/// A library's own thread may poll the very work that one of the user's waits for.
Chains::Chain from_users_thread(Chains::Chain best, const ContextSnapshot& context, const Chains& chains) {
  const Observation& observation = context.observation;
  const auto is_users = [&](Index actor) {
    if (actor == no_index || context.threads[actor] == no_id) return true;
    const Id site = observation.threads[context.threads[actor]].site(observation.now);
    return std::ranges::any_of(observation.location_of(site).stack, &StackFrame::is_users);
  };
  if (best.empty() || is_users(chains.waits().points.actor_of(best.front().need.waiter))) return best;
  for (Index actor = 0; actor < context.threads.size(); ++actor) {
    if (context.snapshot.actors[actor].activity != Snapshot::Activity::cuda_call || !is_users(actor))
      continue;
    auto chain = chains.from(Points::goes_on(actor));
    if (chain.size() > 1 && causes_on(chain, chains.waits()).size() >= causes_on(best, chains.waits()).size())
      return chain;
  }
  return best;
}

Finding describe_likeliest(const ContextSnapshot& context) {
  const Snapshot snapshot = likeliest_progress(context);
  Chains chains(snapshot, context.rules);
  const auto chain = from_users_thread(chains.most_telling(), context, chains);
  return chain.empty() ? describe_stall(snapshot, context.rules)
                       : describe_chain(context, std::move(chains), chain);
}

/// No thread is in a call, so only what is certain counts: a resident kernel may well block nobody.
std::optional<Hang> find_held_work(const ContextSnapshot& context, Stamp before) {
  const Snapshot snapshot = guess_progress(context, Guess::cautious);
  Chains chains(snapshot, context.rules);
  for (Index index = 0; index < snapshot.work.size(); ++index) {
    const Snapshot::Work& work = snapshot.work[index];
    if (work.returned > before || work.traits.kind == WorkKind::record) continue;
    const auto chain = chains.from(chains.waits().points.starts(index));
    if (chain.empty() || !chain.front().need.cause) continue;
    const bool is_busy =
        context.observation.streams[context.streams[work.stream]].facts.busy_at >= context.observation.asked;
    if (chain.front().need.evidence == Evidence::documented || is_busy)
      return Hang{Hang::Kind::held_work, describe_chain(context, std::move(chains), chain), {work.entered}};
  }
  return std::nullopt;
}

std::optional<Hang> find_knot(const Observation& observation, const Rules& rules, Stamp given_up) {
  for (const Id domain : observation.active_domains()) {
    const ContextSnapshot context(observation, rules, domain, least_wait, given_up);
    const Snapshot& snapshot = context.snapshot;
    if (snapshot.host_waits.empty()) continue;
    for (const Deadlock& deadlock : find_deadlocks(snapshot, rules)) {
      if (assumes_more(deadlock.evidence, Evidence::inferred) || deadlock.actors.empty()) continue;
      const auto needs_everyone_stuck = [&](const Knot::Link& link) {
        return link.need.wait == Wait::host && (snapshot.host_waits[link.need.subject].ender == no_index ||
                                                link.on == no_index || link.on == link.need.waiter);
      };
      Hang hang{.finding = describe_deadlock(snapshot, rules, deadlock),
                .is_inferred = deadlock.evidence == Evidence::inferred ||
                               std::ranges::any_of(deadlock.knot.cycle, needs_everyone_stuck)};
      for (const Index actor : deadlock.actors) {
        hang.waits.push_back(snapshot.actors[actor].turn);
        hang.threads.push_back(context.threads[actor]);
      }
      return hang;
    }
  }
  return std::nullopt;
}

/// A quick test, which most healthy processes fail: a knot needs a wait for some thread in particular, or for
/// the GPU while no thread is free.
bool may_have_knot(const HostWaits& waits) {
  return std::ranges::any_of(waits.of, [&](const HostWaits::OfThread& thread) {
    return !thread.blockers.empty() ||
           (thread.ender == Ender::any_thread && waits.awaits_gpu && !waits.is_anyone_free);
  });
}

/// A thread that polls may give up, so a cycle through it is no proof.
bool has_a_poll(const Hang& knot, const Observation& observation) {
  return std::ranges::any_of(knot.threads, [&](Id thread) {
    const Entry* call = thread != no_id ? observation.threads[thread].open_call(observation.now) : nullptr;
    return call != nullptr && call->is_poll;
  });
}

std::optional<Hang> find_present_knot(const Observation& observation, const Rules& rules) {
  return may_have_knot(HostWaits(observation, least_wait)) ? find_knot(observation, rules, 0) : std::nullopt;
}

std::optional<Hang> find_polled_knot(const Observation& observation, const Rules& rules) {
  auto hang = find_present_knot(observation, rules);
  if (!hang || !has_a_poll(*hang, observation)) return std::nullopt;
  hang->kind = Hang::Kind::blocked_call;
  hang->finding.verdict = Verdict::stall;
  return hang;
}

std::optional<Hang> find_abandoned_lock(const Observation& observation, const Rules& rules, Stamp before) {
  const auto is_abandoned = [](const HostWaits::OfThread& thread) {
    return std::ranges::any_of(thread.blockers, &HostWaits::Blocker::can_be_relieved);
  };
  if (std::ranges::none_of(HostWaits(observation, least_wait).of, is_abandoned)) return std::nullopt;
  auto hang = find_knot(observation, rules, before);
  if (!hang || std::ranges::max(hang->waits) > before) return std::nullopt;
  hang->kind = Hang::Kind::abandoned_lock;
  hang->finding.verdict = Verdict::stall;
  return hang;
}

}  // namespace

std::optional<Hang> find_cycle(const Observation& observation, const Rules& rules) {
  auto hang = find_present_knot(observation, rules);
  return hang && !has_a_poll(*hang, observation) ? hang : std::nullopt;
}

std::optional<Hang> find_stall(const Observation& observation, const Rules& rules, Stamp before) {
  if (const Entry* call = oldest_call(observation, before)) {
    if (auto hang = find_polled_knot(observation, rules)) return hang;
    return Hang{Hang::Kind::blocked_call,
                describe_likeliest(ContextSnapshot(observation, rules, call->domain, least_wait)),
                {call->entered},
                {call->thread}};
  }
  if (auto hang = find_abandoned_lock(observation, rules, before)) return hang;
  // A call that began soon after the work is about to give a fuller report.
  if (oldest_call(observation, std::midpoint(before, observation.now)) != nullptr) return std::nullopt;
  const auto has_old_work = [&](const auto& stream) {
    return !stream.work.empty() && stream.work.front().returned <= before;
  };
  for (const Id domain : observation.active_domains()) {
    if (std::ranges::none_of(observation.streams, has_old_work)) break;
    if (auto hang = find_held_work(ContextSnapshot(observation, rules, domain, least_wait), before))
      return hang;
  }
  return find_standstill(observation, rules, before);
}

std::string reason_of(const Hang& hang, Duration timeout) {
  const std::string time = show_time(timeout);
  if (hang.finding.ends_at_kernel && hang.finding.kernels.front().seen &&
      !hang.finding.kernels.front().may_have_run_again)
    return text("kernel {} has not ended in {}", hang.finding.kernels.front().name, time);
  switch (hang.kind) {
    case Hang::Kind::blocked_call: return "a call has been blocked for " + time;
    case Hang::Kind::held_work: return "work has been held up for " + time;
    case Hang::Kind::abandoned_lock:
      return text("a thread has waited for {} for a lock whose holder cannot release it", time);
    case Hang::Kind::standstill:
      return hang.waits.empty()
                 ? "the program's threads have all ended, and the driver's keep the process alive"
                 : "every thread has been waiting for " + time;
    case Hang::Kind::cycle: break;
  }
  return "";
}

bool still_stands(const Hang& hang, const Observation& observation) {
  std::set<Stamp> present;
  if (hang.kind == Hang::Kind::held_work) {
    for (const auto& stream : observation.streams) {
      for (const Entry& work : stream.work) present.insert(work.entered);
    }
  } else {
    for (const auto& thread : observation.threads) present.insert(thread.waiting_since(observation.now));
  }
  return std::ranges::all_of(hang.waits, [&](Stamp since) { return present.contains(since); });
}

std::vector<Pending::Stream> pending_work_in(const Observation& observation, const Rules& rules) {
  std::vector<Pending::Stream> all;
  for (const Id domain : observation.active_domains()) {
    const ContextSnapshot context(observation, rules, domain, Duration::zero());
    const Pending pending =
        describe_stall(guess_progress(context, Guess::cautious), rules).pending.value_or(Pending());
    all.insert(all.end(), pending.streams.begin(), pending.streams.end());
  }
  return all;
}

}  // namespace streamjam::watched
