#pragma once

#include "host/cli/flags.hpp"
#include "host/cli/watch_command.hpp"

namespace streamjam {

void add_watch_flags(CLI::App& app, WatchCommand& command);

}  // namespace streamjam
