#include "host/cli/agenda.hpp"

#include <algorithm>

#include "common/text/format.hpp"
#include "host/cli/file_kinds.hpp"
#include "host/cli/run_program.hpp"

namespace streamjam {
namespace {

/// A scenario file, or a folder that was refused. Every shard loads every entry, so that all shards divide
/// the work in the same way and refuse the same flags.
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
      if (entry.refusal && is_a_program(file) && !has_yaml_name(file))
        entry.refusal = {.message = text("'{}' is a program, and not a scenario; try 'streamjam run -- {}'",
                                         file, shell_word(file))};
    }
  }
  return entries;
}

/// `replay` is unset if there is none, or if it was refused.
void prepare_files(const RunCommand& command, const std::vector<Entry>& entries,
                   const std::optional<Replay>& replay) {
  CommandFiles files = files_of(command);
  for (const Entry& entry : entries) files.add_scenario(entry.file, entry.scenario);
  if (replay) refusal_of([&] { files.add_scenario(command.replay, replay->scenario()); });
  files.prepare();
}

std::optional<Refusal> load_replay(const RunCommand& command, std::optional<Replay>& replay) {
  if (command.replay.empty()) return std::nullopt;
  return refusal_of([&] { replay.emplace(Replay::load(command.replay)); });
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

void empty_reports(const RunCommand& command) {
  if (!command.program.empty()) {
    prepare_program_files(command);
    return;
  }
  std::optional<Replay> replay;
  load_replay(command, replay);
  prepare_files(command, load_all(command.references), replay);
}

Agenda agenda_of(const RunCommand& command) {
  Agenda agenda;
  auto entries = load_all(command.references);
  const auto bad_replay = load_replay(command, agenda.replay);
  auto bad_flag = refusal_of([&] {
    prepare_files(command, entries, agenda.replay);
    agenda.may_write_files = true;
    log::configure(command.options.log);
    if (agenda.replay && entries.empty()) entries.push_back({.scenario = agenda.replay->scenario()});
    check_flags(command, entries);
  });
  if (!bad_flag) bad_flag = bad_replay;
  for (Index turn = 0; turn < entries.size(); ++turn) {
    Entry& entry = entries[turn];
    const auto tries = command.shard.part_of(entry.refusal ? 1 : command.options.tries, turn);
    if (tries.count == 0) continue;
    if (entry.refusal) agenda.refusals.push_back(*entry.refusal);
    if (entry.scenario && !bad_flag) agenda.items.push_back({std::move(*entry.scenario), tries});
  }
  if (bad_flag) agenda.refusals.push_back(*bad_flag);
  return agenda;
}

}  // namespace streamjam
