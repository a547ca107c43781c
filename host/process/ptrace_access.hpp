#pragma once

#include <sys/types.h>

#include <string>

namespace streamjam {

/// Whether this process may trace a child of its own. The rules of fork_process apply.
bool can_trace_children();

/// For a process that ptrace has refused: the reason, and what to do about it.
std::string why_not_traced(pid_t process);

}  // namespace streamjam
