#include "host/analysis/record/flags.hpp"

#include <algorithm>
#include <utility>

#include "common/text/format.hpp"

namespace streamjam::watched {
namespace {

std::string name_of_signal(const Script::Signal& signal, Id site, ProgramNames& names,
                           const std::vector<std::string>& thread_names) {
  switch (signal.kind) {
    case Script::Signal::Kind::thread_start: return thread_names[signal.object] + "_starts";
    case Script::Signal::Kind::thread_end: return thread_names[signal.object] + "_has_ended";
    case Script::Signal::Kind::event_recorded: return text("event{}_is_recorded", signal.object);
    case Script::Signal::Kind::guessed_order: return "has_got_this_far";
    case Script::Signal::Kind::wake:
    case Script::Signal::Kind::missing_wake: break;
  }
  return names.object_at(signal.object, signal.wait, site);
}

/// By signal. A callback's steps are written in the thread that queued it, so that thread counts too.
std::map<Index, std::pair<Index, Id>> setters_in(const Script& script) {
  std::map<Index, std::pair<Index, Id>> setters;
  for (const Script::Actor& actor : script.actors) {
    const Id queuer = actor.is_callback() ? script.calls[actor.queued_by].entry.thread : no_id;
    for (const Script::Step& step : actor.steps) {
      if (step.action == Script::Action::set) setters[step.subject] = {actor.party, queuer};
    }
  }
  return setters;
}

}  // namespace

Flags::Flags(const Script& script, ProgramNames& names, const std::vector<std::string>& thread_names) {
  auto setters = setters_in(script);
  std::map<std::tuple<std::string, std::pair<Index, Id>, Index>, std::string> shared;
  for (Index actor = 0; actor < script.actors.size(); ++actor) {
    for (const Script::Step& step : script.actors[actor].steps) {
      if (step.action != Script::Action::await) continue;
      const Script::Signal& signal = script.signals[step.subject];
      Wait wait{.base_name = name_of_signal(signal, step.site, names, thread_names),
                .is_for_any_setter = signal.kind == Script::Signal::Kind::missing_wake};
      std::string& flag = shared[{wait.base_name, setters[step.subject], script.actors[actor].party}];
      if (flag.empty() || wait.is_for_any_setter) flag = flag_names_.add(wait.base_name);
      wait.flag = wait.is_for_any_setter ? std::exchange(flag, {}) : flag;
      if (waits_by_signal_[step.subject].try_emplace(actor, waits_.size()).second)
        waits_.push_back(std::move(wait));
    }
  }
}

void Flags::restart() {
  values_.clear();
}

Lines Flags::set_lines(const Script::Step& step, const std::string& comment) {
  Lines lines;
  for (const auto& [actor, index] : waits_by_signal_[step.subject]) {
    Wait& wait = waits_[index];
    wait.value = wait.is_for_any_setter ? 1 : ++values_[wait.flag];
    lines.push_back(
        {.words = "set: " + wait.flag,
         .comment = wait.is_for_any_setter ? "a guess: any thread might give this signal" : comment});
  }
  return lines;
}

Line Flags::await_line(Index actor, const Script::Step& step, const std::string& comment) {
  const Index wait = waits_by_signal_[step.subject][actor];
  return {.form = Line::Form::await, .words = waits_[wait].flag, .comment = comment, .needs = {{1, wait}}};
}

void Flags::move_to_new_flag(const Line& await) {
  // Waits that are not in the order of their signals never fit one flag.
  constexpr int most_moves_together = 3;
  std::string flag;
  for (const auto& [value, index] : await.needs) {
    Wait& wait = waits_[index];
    if (++wait.moves > most_moves_together || flag.empty()) flag = flag_names_.add(wait.base_name);
    wait.flag = flag;
  }
}

bool Flags::settle(Lines& lines) {
  bool is_settled = true;
  for (Line& line : lines) {
    is_settled = settle(line.body) && is_settled;
    bool fits = true;
    for (Index execution = 0; execution < line.needs.size(); ++execution) {
      auto& [value, wait] = line.needs[execution];
      value = std::max<std::uint64_t>(waits_[wait].value, 1);
      fits = fits && value == (execution + 1) * line.needs.front().first;
    }
    if (!fits) move_to_new_flag(line);
    is_settled = is_settled && fits;
  }
  return is_settled;
}

std::set<std::string> Flags::never_set() const {
  std::set<std::string> flags;
  for (const Wait& wait : waits_) {
    if (wait.value == 0) flags.insert(wait.flag);
  }
  return flags;
}

}  // namespace streamjam::watched
