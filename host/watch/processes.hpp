#pragma once

#include <sys/types.h>

#include <string>
#include <vector>

// What /proc says of other processes. One that has gone has no name, is not stopped, and has no children.
namespace streamjam::watched {

std::string name_of_thread(pid_t process, pid_t thread);
/// By a signal or a debugger.
bool is_stopped(pid_t process);
/// Those that have not ended yet.
std::vector<pid_t> descendants_of(pid_t process);

}  // namespace streamjam::watched
