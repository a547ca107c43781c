#pragma once

namespace streamjam {

/// Does the command that the arguments name, and returns its exit status. Throws InputError for bad usage.
int run_program(int count, char** arguments);

}  // namespace streamjam
