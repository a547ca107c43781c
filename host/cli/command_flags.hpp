#pragma once

#include "host/cli/flags.hpp"

// The flags and the help of each command that works on scenarios. Parsing then fills in `command`.
namespace streamjam {

void add_run_flags(CLI::App& app, RunCommand& command);
void add_check_flags(CLI::App& app, RunCommand& command);
void add_bench_flags(CLI::App& app, BenchCommand& command);
void add_probe_flags(CLI::App& app, ProbeCommand& command);
void add_validate_flags(CLI::App& app, ValidateCommand& command);

}  // namespace streamjam
