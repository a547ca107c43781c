#include "host/cli/agenda.hpp"

#include <algorithm>

#include "common/text/format.hpp"

namespace streamjam {
namespace {

/// A file, or a folder that gave none. Every shard loads them all, so that all agree on the turns and flags.
struct Entry {
  std::string file;
  std::optional<Scenario> scenario;
  std::optional<Refusal> refusal;
};

std::vector<Entry> load_all(const std::vector<std::string>& references) {
  std::vector<Entry> entries;
  for (const auto& reference : references) {
    std::vector<std::string> files;
    if (auto refusal = refusal_of([&] { files = expand_folder(reference); }))
      entries.push_back({.file = reference, .refusal = std::move(refusal)});
    for (const auto& file : files) {
      Entry& entry = entries.emplace_back(Entry{.file = file});
      entry.refusal = refusal_of([&] { entry.scenario = load_scenario(file); });
    }
  }
  return entries;
}

void check_outputs(const RunCommand& command, const std::vector<Entry>& entries) {
  std::vector<std::string> inputs{command.replay, command.options.profile};
  for (const Entry& entry : entries) {
    inputs.push_back(entry.file);
    // The run refuses a scenario whose profile is not to be found.
    if (entry.scenario) refusal_of([&] { inputs.push_back(entry.scenario->profile()); });
  }
  command.files.check(inputs, {command.save_replay, command.output});
}

void check_flags(const RunCommand& command, const std::vector<Entry>& entries) {
  if (!command.options.profile.empty()) load_profile(command.options.profile);
  Index scenarios = 0;
  Words params;
  for (const Entry& entry : entries) {
    if (!entry.scenario) continue;
    ++scenarios;
    std::ranges::copy(entry.scenario->params(), std::back_inserter(params));
  }
  for (const auto& [flag, file] : {std::pair{"--replay", command.replay},
                                   {"--save-replay", command.save_replay},
                                   {"--output", command.output}}) {
    if (!file.empty() && scenarios > 1)
      throw InputError(text("{} is for one scenario, and there are {}", flag, scenarios));
  }
  for (const auto& [param, value] : command.options.params) {
    if (scenarios > 0 && std::ranges::count(params, param) == 0)
      throw InputError("--set: " + unknown("parameter", param, params));
  }
}

}  // namespace

std::optional<Refusal> refusal_of(const std::function<void()>& action) {
  try {
    action();
    return std::nullopt;
  } catch (const InputError& error) {
    return Refusal{error.file, error.position, error.what()};
  }
}

Agenda agenda_of(const RunCommand& command) {
  Agenda agenda;
  auto entries = load_all(command.references);
  const auto misfit = refusal_of([&] {
    check_outputs(command, entries);
    agenda.may_write_files = true;
    if (!command.replay.empty()) {
      const Replay& replay = agenda.replay.emplace(Replay::load(command.replay));
      if (entries.empty()) entries.push_back({.scenario = replay.scenario()});
    }
    check_flags(command, entries);
  });
  for (Index turn = 0; turn < entries.size(); ++turn) {
    Entry& entry = entries[turn];
    const auto tries = command.shard.part_of(entry.refusal ? 1 : command.options.tries, turn);
    if (tries.count == 0) continue;
    if (entry.refusal) agenda.refusals.push_back(*entry.refusal);
    if (entry.scenario && !misfit) agenda.items.push_back({std::move(*entry.scenario), tries});
  }
  if (misfit) agenda.refusals.push_back(*misfit);
  return agenda;
}

}  // namespace streamjam
