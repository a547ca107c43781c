#include "host/analysis/program/warnings.hpp"

#include <algorithm>

#include "common/text/format.hpp"
#include "host/analysis/diagnose/wording.hpp"
#include "host/analysis/program/guess.hpp"
#include "host/symbols/symbols.hpp"

namespace streamjam::watched {
namespace {

using BySite = std::vector<std::pair<Id, Warning>>;

/// NVIDIA's libraries try launches that may fail, and then do the work in another way or return an error.
/// They also wait for events before the first record.
bool is_librarys_own(const Location& location) {
  const auto users = std::ranges::find_if(location.stack, &StackFrame::is_users);
  return std::any_of(location.stack.begin(), users, [](const StackFrame& frame) {
    return is_nvidia_library(frame.file) && !file_name(frame.file).starts_with("libcuda.so") &&
           !file_name(frame.file).starts_with("libcupti");
  });
}

std::optional<WarningKind> warning_of(IncidentKind kind) {
  switch (kind) {
    case IncidentKind::cuda_after_fork: return WarningKind::cuda_after_fork;
    case IncidentKind::call_in_callback: return WarningKind::call_in_callback;
    case IncidentKind::spoiled_capture: return WarningKind::spoiled_capture;
    case IncidentKind::failed_launch: return WarningKind::failed_launch;
    case IncidentKind::unrecorded_event: return WarningKind::unrecorded_event;
    case IncidentKind::legacy_stream: return WarningKind::legacy_stream;
    case IncidentKind::gpu_error: return WarningKind::gpu_error;
    case IncidentKind::fork:
    case IncidentKind::exit:
    case IncidentKind::main_thread_exit:
    case IncidentKind::fatal_signal: break;
  }
  return std::nullopt;
}

void add_counted(const Observation& observation, const Locate& locate, BySite& found) {
  const Incident* fork = observation.incident(IncidentKind::fork);
  for (const auto& incident : observation.incidents) {
    const auto kind = warning_of(incident.kind);
    if (!kind) continue;
    const Id origin =
        kind == WarningKind::cuda_after_fork && fork != nullptr ? fork->site : incident.other_site;
    Warning warning{.kind = *kind, .detail = incident.error_name, .count = incident.count};
    if (origin != no_id) warning.origin = locate(origin);
    const bool may_be_meant = kind == WarningKind::failed_launch || kind == WarningKind::unrecorded_event;
    const bool follows_from_another = incident.error_name == "CUDA_ERROR_STREAM_CAPTURE_INVALIDATED" &&
                                      observation.incident(IncidentKind::spoiled_capture) != nullptr;
    if (!follows_from_another && !(may_be_meant && is_librarys_own(locate(incident.site))))
      found.emplace_back(incident.site, std::move(warning));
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

std::vector<Warning> collect_warnings(const Observation& observation, Stamp exited, const LostTime& lost_time,
                                      const Rules& rules, const Locate& locate) {
  BySite found;
  add_counted(observation, locate, found);
  add_sampled(lost_time, found);
  if (exited != 0 && observation.asked >= exited && observation.incident(IncidentKind::gpu_error) == nullptr)
    add_pending_at_exit(observation, rules, found);

  std::map<std::tuple<WarningKind, std::string, std::string, int, std::string>, Warning> merged;
  for (const auto& [site, warning] : found) {
    const Location& at = locate(site);
    Warning& sum = merged
                       .try_emplace({warning.kind, at.call, at.file, at.line, at.function},
                                    Warning{.kind = warning.kind, .location = at, .origin = warning.origin})
                       .first->second;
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
