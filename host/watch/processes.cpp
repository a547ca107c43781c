#include "host/watch/processes.hpp"

#include <filesystem>
#include <fstream>
#include <map>
#include <sstream>

#include "common/index.hpp"
#include "common/text/format.hpp"

namespace streamjam::watched {
namespace {

struct Status {
  char state = 'X';
  pid_t parent = 0;
};

/// See proc_pid_stat(5).
Status status_of(pid_t process) {
  std::string line;
  std::getline(std::ifstream(text("/proc/{}/stat", process)), line, '\0');
  Status status;
  std::istringstream(line.substr(line.rfind(')') + 1)) >> status.state >> status.parent;
  return status;
}

}  // namespace

std::string name_of_thread(pid_t process, pid_t thread) {
  std::string name;
  std::getline(std::ifstream(text("/proc/{}/task/{}/comm", process, thread)), name);
  return name;
}

bool is_stopped(pid_t process) {
  const char state = status_of(process).state;
  return state == 'T' || state == 't';
}

std::vector<pid_t> descendants_of(pid_t process) {
  std::map<pid_t, std::vector<pid_t>> children;
  for (const auto& entry : std::filesystem::directory_iterator("/proc")) {
    const pid_t id = std::atoi(entry.path().filename().c_str());
    if (const Status status = status_of(id); id > 0 && status.state != 'Z')
      children[status.parent].push_back(id);
  }
  std::vector<pid_t> found = children[process];
  for (Index next = 0; next < found.size(); ++next) {
    const auto more = std::move(children[found[next]]);
    found.insert(found.end(), more.begin(), more.end());
  }
  return found;
}

}  // namespace streamjam::watched
