#pragma once

#include "host/cli/commands.hpp"

namespace streamjam {

/// `run -- COMMAND`. Returns an exit status or throws InputError.
int provoke_program(const RunCommand& command);
/// Throws InputError unless each output can be written, and empties the earlier reports.
void prepare_program_files(const RunCommand& command);

}  // namespace streamjam
