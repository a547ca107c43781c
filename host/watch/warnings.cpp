#include "host/watch/warnings.hpp"

#include <algorithm>

#include "host/analysis/diagnose/wording.hpp"
#include "host/watch/guess.hpp"

namespace streamjam::watched {
namespace {

using BySite = std::vector<std::pair<Id, Warning>>;

void add_counted(const TraceReader& reader, BySite& found) {
  const auto& sites = reader.trace().sites;
  for (Id id = 0; id < sites.size(); ++id) {
    const Site& site = sites.records[id];
    const auto add = [&](WarningKind kind, std::uint64_t count, std::string_view detail = {}) {
      if (count > 0) found.emplace_back(id, Warning{kind, {}, std::string(detail), count});
    };
    add(WarningKind::legacy_stream, load(site.legacy_uses));
    add(WarningKind::unrecorded_event, load(site.unrecorded_waits));
    add(WarningKind::failed_launch, load(site.failures), reader.text_at(load(site.error)));
  }
}

void add_sampled(const LostTime& lost_time, BySite& found) {
  const bool uses_legacy_beside_others = std::ranges::any_of(
      found, [](const auto& entry) { return entry.second.kind == WarningKind::legacy_stream; });
  for (const auto& [key, tally] : lost_time.tallies()) {
    const auto [kind, site] = key;
    // A single sample may have caught a thread that had only lost its CPU.
    if (tally.samples > 1 && (kind != WarningKind::legacy_stream || uses_legacy_beside_others))
      found.emplace_back(site, Warning{kind, {}, tally.detail, tally.calls, tally.lost});
  }
}

void add_pending_at_exit(const Observation& observation, const Rules& rules, BySite& found) {
  for (const Id domain : observation.active_domains()) {
    const ContextSnapshot context(observation, rules, domain, Duration::zero());
    const Snapshot snapshot = guess_progress(context, Guess::cautious);
    const Waits waits(snapshot, rules);
    for (const Waits::Lane& lane : waits.lanes) {
      Index last = lane.end - 1;
      while (last > lane.first && snapshot.work[last].traits.kind == WorkKind::record) --last;
      const StreamFacts& facts = observation.streams[context.streams[lane.stream]].facts;
      const bool is_busy = facts.kind != StreamKind::legacy && facts.busy_at >= observation.asked;
      if (is_busy || !waits.is_settled[last]) {
        found.emplace_back(
            context.entries[last]->site,
            Warning{WarningKind::pending_at_exit, {}, label_of(snapshot.work[last], snapshot), 1});
      }
    }
  }
}

}  // namespace

std::vector<Warning> collect_warnings(TraceReader& reader, const LostTime& lost_time, const Rules& rules) {
  BySite found;
  add_counted(reader, found);
  add_sampled(lost_time, found);
  Observation observation = reader.observe();
  if (const Stamp exited = load(reader.trace().exited); exited != 0 && observation.asked >= exited)
    add_pending_at_exit(observation, rules, found);

  std::set<Id> sites;
  for (const auto& [site, warning] : found) sites.insert(site);
  reader.locate(sites, observation);
  std::map<std::pair<WarningKind, Location>, Warning> merged;
  for (const auto& [site, warning] : found) {
    const Location& location = observation.location_of(site);
    Warning& sum =
        merged.try_emplace({warning.kind, location}, Warning{warning.kind, location}).first->second;
    // The legacy stream's uses were counted already.
    if (warning.kind != WarningKind::legacy_stream || warning.lost == Duration::zero() || sum.count == 0)
      sum.count += warning.count;
    sum.lost += warning.lost;
    if (!warning.detail.empty()) sum.detail = warning.detail;
  }
  std::vector<Warning> warnings;
  warnings.reserve(merged.size());
  for (auto& [key, warning] : merged) warnings.push_back(std::move(warning));
  std::ranges::stable_sort(warnings, std::greater(), &Warning::lost);
  return warnings;
}

}  // namespace streamjam::watched
