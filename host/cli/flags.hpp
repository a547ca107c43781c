#pragma once

#include <CLI/CLI.hpp>

#include "host/cli/commands.hpp"

// Flags that several commands share, and how their values are read. A bad value throws InputError.
namespace streamjam {

/// Adds a flag whose value is read as the same value in a scenario file would be.
CLI::Option* add_flag_value(CLI::App& app, const std::string& flag, const std::string& type,
                            const std::string& help, const std::function<void(const Node&)>& read);
std::pair<std::string, std::string> split_assignment(const Node& node);
Duration positive_time(const Node& node);

void add_format(CLI::App& app, Format& format);

}  // namespace streamjam
