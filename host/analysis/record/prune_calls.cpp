#include <map>
#include <optional>

#include "host/analysis/record/pruning.hpp"

namespace streamjam::watched::pruning {
namespace {

/// The event that a call records or waits for.
std::optional<std::uint64_t> event_in(const Entry* call) {
  if (call == nullptr) return std::nullopt;
  const bool has_event =
      call->is_work ? call->kind == WorkKind::record || call->kind == WorkKind::wait_event
                    : call->call == Call::event_sync || (call->call == Call::query && call->stream == no_id);
  return has_event ? std::optional(call->object) : std::nullopt;
}

void drop_callbacks_not_queued(Script& script) {
  std::set<Index> queued;
  for (const Script::Actor& actor : script.actors) {
    for (const Step& step : actor.steps) {
      if (step.action == Action::call) queued.insert(step.subject);
    }
  }
  for (Script::Actor& actor : script.actors) {
    if (actor.is_callback() && !queued.contains(actor.queued_by)) actor.steps.clear();
  }
}

struct EventUse {
  std::set<const Script::Actor*> actors;
  const Step* last = nullptr;
};

void reuse_events_of(Script& script, const Script::Actor& actor,
                     const std::map<std::uint64_t, EventUse>& uses) {
  std::map<std::uint64_t, std::uint64_t> numbers;
  std::set<std::uint64_t> spare;
  for (const Step& step : actor.steps) {
    const auto event = event_in(call_in(script, step));
    if (!event || uses.at(*event).actors.size() > 1) continue;
    Entry& call = script.calls[step.subject].entry;
    const auto [number, is_new] = numbers.try_emplace(*event, *event);
    if (is_new && call.call == Call::record && !spare.empty())
      number->second = spare.extract(spare.begin()).value();
    call.object = number->second;
    if (uses.at(*event).last == &step) spare.insert(call.object);
  }
}

}  // namespace

void drop_unpaired_work(Script& script) {
  drop_callbacks_not_queued(script);
  std::set<std::uint64_t> recorded;
  std::set<std::uint64_t> awaited;
  for (const Script::Actor& actor : script.actors) {
    for (const Step& step : actor.steps) {
      const Entry* call = call_in(script, step);
      if (const auto event = event_in(call)) (call->call == Call::record ? recorded : awaited).insert(*event);
    }
  }
  erase_steps(script, [&](const Step& step) {
    const Entry* call = call_in(script, step);
    if (call == nullptr) return false;
    if (const auto event = event_in(call)) return !recorded.contains(*event) || !awaited.contains(*event);
    return call->call == Call::stream_value && !script.calls[step.subject].is_pending;
  });
}

void reuse_events(Script& script) {
  std::map<std::uint64_t, EventUse> uses;
  for (const Script::Actor& actor : script.actors) {
    for (const Step& step : actor.steps) {
      if (const auto event = event_in(call_in(script, step))) {
        uses[*event].actors.insert(&actor);
        uses[*event].last = &step;
      }
    }
  }
  for (const Script::Actor& actor : script.actors) reuse_events_of(script, actor, uses);
}

}  // namespace streamjam::watched::pruning
