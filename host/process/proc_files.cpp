#include "host/process/proc_files.hpp"

#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <iterator>
#include <map>
#include <sstream>

#include "common/text/format.hpp"

namespace streamjam {
namespace {

struct Status {
  char state = 'X';
  pid_t parent = 0;
  Duration::rep ticks = 0;
  int threads = 0;
  std::uint64_t started = 0;

  [[nodiscard]] bool is_stopped() const { return state == 'T' || state == 't'; }
  /// A process whose main thread has ended looks like a zombie, though its other threads go on.
  [[nodiscard]] bool is_alive() const { return (state != 'Z' && state != 'X') || threads > 1; }
};

/// See proc_pid_stat(5).
Status status_in(const std::string& folder) {
  constexpr int fields_between_parent_and_times = 9;
  std::string line;
  std::getline(std::ifstream(folder + "/stat"), line, '\0');
  std::istringstream fields(line.substr(line.rfind(')') + 1));
  Status status;
  fields >> status.state >> status.parent;
  std::string skipped;
  for (int field = 0; field < fields_between_parent_and_times; ++field) fields >> skipped;
  Duration::rep system_ticks = 0;
  fields >> status.ticks >> system_ticks;
  status.ticks += system_ticks;
  fields >> skipped >> skipped >> skipped >> skipped >> status.threads >> skipped >> status.started;
  return status;
}

Status status_of(pid_t process) {
  return status_in(text("/proc/{}", process));
}

bool has_signal_in(const std::string& folder, std::string_view key, int signal) {
  std::ifstream status(folder + "/status");
  std::uint64_t signals = 0;
  for (std::string word; status >> word;) {
    if (word == key) status >> std::hex >> signals;
  }
  return ((signals >> (signal - 1)) & 1U) != 0;
}

std::vector<MemoryMapping> mappings_in(const std::string& folder) {
  std::vector<MemoryMapping> mappings;
  std::ifstream lines(folder + "/maps");
  for (std::string line, rights; std::getline(lines, line);) {
    MemoryMapping& mapping = mappings.emplace_back();
    std::istringstream fields(line);
    char dash = 0;
    fields >> std::hex >> mapping.start >> dash >> mapping.end >> rights >> mapping.offset >>
        mapping.device >> std::dec >> mapping.inode;
    std::getline(fields >> std::ws, mapping.path);
    mapping.is_shared = rights.ends_with('s');
  }
  return mappings;
}

}  // namespace

Scheduling scheduling_of(pid_t process, pid_t thread) {
  const Status status = status_in(text("/proc/{}/task/{}", process, thread));
  return {status.state == 'R' || status.is_stopped(),
          Duration(std::nano::den / sysconf(_SC_CLK_TCK)) * status.ticks};
}

std::string name_of_thread(pid_t process, pid_t thread) {
  std::string name;
  std::getline(std::ifstream(text("/proc/{}/task/{}/comm", process, thread)), name);
  return name;
}

ProcessState state_of_process(pid_t process) {
  const Status status = status_of(process);
  return {status.is_alive(), status.is_stopped(), status.started};
}

std::vector<pid_t> threads_of(pid_t process) {
  std::vector<pid_t> threads;
  std::error_code error;
  for (std::filesystem::directory_iterator entry(text("/proc/{}/task", process), error), end;
       !error && entry != end; entry.increment(error))
    threads.push_back(std::stoi(entry->path().filename()));
  if (status_of(process).state == 'Z') std::erase(threads, process);
  return threads;
}

std::vector<std::int64_t> numbers_in_status(pid_t process, std::string_view name) {
  std::ifstream status(text("/proc/{}/status", process));
  for (std::string line; std::getline(status, line);) {
    if (!line.starts_with(text("{}:", name))) continue;
    std::istringstream numbers(line.substr(name.size() + 1));
    return {std::istream_iterator<std::int64_t>(numbers), {}};
  }
  return {};
}

std::optional<SystemCall> system_call_of(pid_t process, pid_t thread) {
  std::ifstream fields(text("/proc/{}/task/{}/syscall", process, thread));
  SystemCall call;
  fields >> call.number >> std::hex;
  for (std::uint64_t& argument : call.arguments) fields >> argument;
  fields >> call.stack_pointer >> call.instruction;
  return fields ? std::optional(call) : std::nullopt;
}

bool blocks_signal(pid_t process, pid_t thread, int signal) {
  return has_signal_in(text("/proc/{}/task/{}", process, thread), "SigBlk:", signal);
}

std::vector<MemoryMapping> mappings_of(pid_t process) {
  // A thread that has ended, or is just ending, has no memory to show.
  for (const pid_t thread : threads_of(process)) {
    if (auto mappings = mappings_in(text("/proc/{}/task/{}", process, thread)); !mappings.empty())
      return mappings;
  }
  return {};
}

bool has_pending_signal(pid_t process, int signal) {
  return has_signal_in(text("/proc/{}", process), "ShdPnd:", signal);
}

std::vector<pid_t> descendants_of(pid_t process) {
  std::map<pid_t, std::vector<pid_t>> children;
  for (const auto& entry : std::filesystem::directory_iterator("/proc")) {
    pid_t id = 0;
    std::istringstream(entry.path().filename().string()) >> id;
    if (const Status status = status_of(id); id > 0 && status.is_alive())
      children[status.parent].push_back(id);
  }
  std::vector<pid_t> found = children[process];
  for (Index next = 0; next < found.size(); ++next) {
    const auto more = std::move(children[found[next]]);
    found.insert(found.end(), more.begin(), more.end());
  }
  return found;
}

}  // namespace streamjam
