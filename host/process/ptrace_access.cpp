#include "host/process/ptrace_access.hpp"

#include <sys/ptrace.h>
#include <sys/stat.h>
#include <unistd.h>

#include <fstream>
#include <utility>

#include "common/text/format.hpp"
#include "host/process/proc_files.hpp"
#include "host/process/start_process.hpp"

namespace streamjam {

bool can_trace_children() {
  const pid_t child = fork_process([] { pause(); });
  const bool is_traced = ptrace(PTRACE_SEIZE, child, nullptr, nullptr) == 0;
  kill_and_reap(child);
  return is_traced;
}

std::string why_not_traced(pid_t process) {
  if (const auto tracer = numbers_in_status(process, "TracerPid"); !tracer.empty() && tracer.front() != 0)
    return text("process {} is tracing it already: detach that debugger first", tracer.front());
  const auto users = numbers_in_status(process, "Uid");
  if (!users.empty() && geteuid() != 0 && std::cmp_not_equal(users.front(), geteuid()))
    return text("it belongs to another user (uid {}): run streamjam as that user, or with sudo",
                users.front());
  int scope = 0;
  std::ifstream("/proc/sys/kernel/yama/ptrace_scope") >> scope;
  if (scope >= 3) return "Yama forbids ptrace until the next boot (kernel.yama.ptrace_scope is 3)";
  if (scope > 0 && geteuid() != 0)
    return text("Yama forbids it (kernel.yama.ptrace_scope is {}): use sudo, or set that to 0 with sysctl",
                scope);
  // The kernel gives these files to root once a process may not be dumped.
  struct stat file{};
  if (geteuid() != 0 && stat(text("/proc/{}/mem", process).c_str(), &file) == 0 && file.st_uid == 0)
    return "it has changed its user, or has asked not to be traced: use sudo";
  return "ptrace is refused, as it is in many containers: start the container with --cap-add=SYS_PTRACE";
}

}  // namespace streamjam
