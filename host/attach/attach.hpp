#pragma once

#include "host/watch/watch.hpp"

namespace streamjam {

/// Explains a process that was not started under streamjam, and leaves it running. It is a hang only if it
/// stands for the options' timeout. Throws InputError if there is no such process. If it cannot be read, the
/// result has a problem that says why.
Watched explain_process(pid_t process, const ProgramOptions& options);

}  // namespace streamjam
