#pragma once

#include <string>
#include <string_view>

// Tells from an existing file what it is. If the FILE of a flag is left out, as in `check --junit *.yaml`,
// the flag takes the next word, and the file of that name must come to no harm.
namespace streamjam {

/// Whether the file begins as one of streamjam's reports does.
bool is_a_report(const std::string& path);
/// Whether it is an executable, a library or a script.
bool is_a_program(const std::string& path);
/// Whether the first word after `--` is a command to run, and not a scenario or a folder of them.
bool names_a_command(const std::string& word);
/// Whether it is a scenario, a profile or a replay, or is named as a YAML file and is not empty.
bool is_a_yaml_input(const std::string& path);

}  // namespace streamjam
