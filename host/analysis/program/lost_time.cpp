#include "host/analysis/program/lost_time.hpp"

#include <algorithm>
#include <utility>

#include "host/analysis/diagnose/wording.hpp"
#include "host/analysis/program/guess.hpp"

namespace streamjam::watched {
namespace {

using namespace std::chrono_literals;

constexpr Duration blocked = 1ms;
/// For each thread that is in a call, a launch that is not held up takes less than this.
constexpr Duration slow_launch = 15us;

Duration age_of(const Entry& call, const Observation& observation) {
  return Duration(observation.now - std::min(observation.now, call.entered));
}

/// Whether the call waits for room in its stream. One slow call is no sign, since the thread may have lost
/// its CPU, but a queue that is full slows all of them.
bool is_paced_by_its_queue(const Entry& call, const Observation& observation, const Rules& rules) {
  constexpr std::ptrdiff_t recent = 64;
  if (!call.is_work || call.returned != never || age_of(call, observation) < slow_launch) return false;
  const auto& work = observation.streams[call.stream].work;
  if (std::ssize(work) < recent || !rules.is_queue_full({.launches = work.size()}, Margin::an_eighth))
    return false;
  const auto callers = std::ranges::count_if(observation.threads, [&](const auto& thread) {
    const Entry* other = thread.open_call(observation.now);
    return other != nullptr && other->is_work;
  });
  const auto slow = std::count_if(work.end() - recent, work.end(), [&](const Entry& entry) {
    return Duration(entry.returned - entry.entered) > slow_launch * callers;
  });
  return slow > recent / 2 || age_of(call, observation) > 100ms;
}

bool is_plain_wait(const Entry& call) {
  return is_sync(call.call) || row_of(call.call).role == CallRole::polls;
}

std::optional<WarningKind> warning_for(const Need& need) {
  if (need.wait == Wait::device_drain || need.wait == Wait::first_use)
    return need.cause == Cause::lazy_loading ? WarningKind::lazy_loading : WarningKind::implicit_sync;
  if (need.cause == Cause::blocking_copy) return WarningKind::blocking_copy;
  if (need.cause == Cause::legacy_stream) return WarningKind::legacy_stream;
  return std::nullopt;
}

/// The call that an actor is in, or that queued an item of work. nullptr for an actor in none.
const Entry* entry_at(Point point, const ContextSnapshot& context, const Points& points) {
  if (const Index work = points.work_of(point); work != no_index) return context.entries[work];
  const Id thread = context.threads[points.actor_of(point)];
  return thread == no_id ? nullptr : context.observation.threads[thread].open_call(context.observation.now);
}

}  // namespace

bool LostTime::has_slow_call(const Observation& glance) {
  return std::ranges::any_of(glance.threads, [&](const auto& thread) {
    const Entry* call = thread.open_call(glance.now);
    return call != nullptr && age_of(*call, glance) >= (call->is_work ? slow_launch : blocked);
  });
}

bool LostTime::may_show_loss(const Observation& observation, const Rules& rules) {
  const auto busy =
      std::ranges::count_if(observation.streams, [](const auto& stream) { return !stream.work.empty(); });
  return busy > 0 && std::ranges::any_of(observation.threads, [&](const auto& thread) {
           const Entry* call = thread.open_call(observation.now);
           if (call == nullptr) return false;
           if (age_of(*call, observation) < blocked) return is_paced_by_its_queue(*call, observation, rules);
           return busy > 1 || !is_plain_wait(*call);
         });
}

void LostTime::sample(const Observation& observation, const Rules& rules, Duration since_last) {
  for (const Id domain : observation.active_domains()) {
    const ContextSnapshot context(observation, rules, domain, blocked);
    const Snapshot snapshot = likeliest_progress(context);
    const Chains chains(snapshot, rules);
    for (Index actor = 0; actor < snapshot.actors.size(); ++actor) {
      const Entry* call = entry_at(Points::goes_on(actor), context, chains.waits().points);
      if (call == nullptr || call->domain != domain) continue;
      const auto chain = chains.from(Points::goes_on(actor));
      const auto is_locked_out = [](const Knot::Link& link) { return link.need.wait == Wait::driver_lock; };
      if (is_paced_by_its_queue(*call, observation, rules) && std::ranges::none_of(chain, is_locked_out)) {
        add(WarningKind::launch_queue_full, *call, "", since_last);
      } else if (!chain.empty()) {
        blame(context, chains, actor, since_last);
      }
    }
  }
}

void LostTime::blame(const ContextSnapshot& context, const Chains& chains, Index actor, Duration lost) {
  const Points& points = chains.waits().points;
  const auto chain = chains.from(Points::goes_on(actor));
  const Index culprit = points.work_of(chain.back().need.waiter);
  if (culprit == no_index) return;
  const std::string label = label_of(context.snapshot.work[culprit], context.snapshot);
  for (const auto& [need, on] : chain) {
    const auto kind = warning_for(need);
    const Entry* call = kind ? entry_at(need.waiter, context, points) : nullptr;
    if (!kind || call == nullptr) continue;
    if (kind == WarningKind::legacy_stream) {
      const bool is_legacy =
          call->stream != no_id && context.observation.streams[call->stream].facts.kind == StreamKind::legacy;
      add(*kind, is_legacy ? *call : *context.entries[points.work_of(on)], label, lost);
    } else if (call->thread != context.entries[culprit]->thread &&
               (kind != WarningKind::blocking_copy || call->is_pageable)) {
      add(*kind, *call, label, lost);
    }
  }
}

void LostTime::add(WarningKind kind, const Entry& call, const std::string& detail, Duration lost) {
  Tally& tally = tallies_[{kind, call.site}];
  tally.detail = detail;
  tally.lost += lost;
  ++tally.samples;
  tally.calls += std::exchange(tally.last_call, call.entered) != call.entered ? 1 : 0;
}

}  // namespace streamjam::watched
