#include "host/trace/thread_names.hpp"

#include <algorithm>

#include "common/text/format.hpp"

namespace streamjam::watched {

void tell_threads_apart(Observation& observation, std::string_view program, pid_t process,
                        bool is_main_first) {
  const bool is_python = std::ranges::any_of(observation.locations, [](const auto& entry) {
    return std::ranges::any_of(entry.second.stack, &StackFrame::is_python);
  });
  // A thread with no name of its own has that of the thread that made it, and so mostly the program's.
  const auto programs_name = program.substr(0, sizeof(ThreadRecord::name) - 1);
  std::map<std::string, int> uses_of_name;
  for (Id index = 0; index < observation.threads.size(); ++index) {
    Observation::Thread& thread = observation.threads[index];
    if (thread.name == programs_name)
      thread.name = thread.id > 0 ? std::to_string(thread.id) : text("#{}", index);
    if (thread.id == process || (index == 0 && is_main_first))
      thread.name = is_python ? "MainThread" : "main";
    if (thread.id != 0 && !thread.is_helper) ++uses_of_name[thread.name];
  }
  for (auto& thread : observation.threads) {
    if (thread.id != 0 && uses_of_name[thread.name] > (thread.is_helper ? 0 : 1))
      thread.name += text("/{}", thread.id);
  }
}

}  // namespace streamjam::watched
