#pragma once

#include "host/cli/commands.hpp"

namespace streamjam {

/// What one `run` or `check` has to do: its shard of the files that the command line names.
struct Agenda {
  struct Item {
    Scenario scenario;
    Shard::Part tries;
  };

  std::vector<Item> items;
  std::optional<Replay> replay;
  /// Of the files that did not load, those that are this shard's to report. Also any flag that does not fit
  /// the files, and there are then no items.
  std::vector<Refusal> refusals;
  /// False if some output was refused, perhaps for being an input.
  bool may_write_files = false;
};

Agenda agenda_of(const RunCommand& command);

/// Does `action`, and returns what it was refused for if it throws InputError.
std::optional<Refusal> refusal_of(const std::function<void()>& action);

}  // namespace streamjam
