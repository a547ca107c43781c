#pragma once

#include <optional>
#include <string>
#include <vector>

#include "common/output/overwrite_guard.hpp"
#include "common/scenario/scenario.hpp"

namespace streamjam {

/// Every file that one command reads or writes. An empty path is a flag that was not given.
struct CommandFiles {
  std::vector<std::string> inputs;
  /// Files that say how this command went, so that an earlier one would mislead.
  std::vector<std::string> reports;
  /// Replays, scenarios and profiles. An earlier one is kept until there is a new one to replace it.
  std::vector<std::string> saved;
  std::string log;

  /// Adds a scenario's file and the profile that it names to the inputs. `loaded` is unset if the file was
  /// refused.
  void add_scenario(const std::string& file, const std::optional<Scenario>& loaded);

  /// Adds a command's program to the inputs, and each file that one of its words may name.
  void add_program(const std::vector<std::string>& words);

  /// Call this before anything runs or is logged. It throws InputError for an output that cannot be written,
  /// or that is an input or another output. Even then it empties each earlier report, so that none
  /// can pass for this command's, however the command ends. The result guards outputs that come later.
  OverwriteGuard prepare() const;  // NOLINT(modernize-use-nodiscard): most commands have no later outputs.
};

}  // namespace streamjam
