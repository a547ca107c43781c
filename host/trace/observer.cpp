#include "host/trace/observer.hpp"

#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <thread>

#include "common/watch/link.hpp"

namespace streamjam::watched {
namespace {

using namespace std::chrono_literals;

/// Whether the thread goes on as if nothing had happened after it has handled a signal.
bool can_be_interrupted(pid_t process, pid_t thread) {
  const auto call = system_call_of(process, thread);
  if (!call) return scheduling_of(process, thread).wants_cpu;
  return call->number == SYS_read || (call->number == SYS_futex && call->arguments[3] == 0);
}

}  // namespace

Observation Observer::observe() {
  Observation observation = glance();
  reader.read_streams(observation);
  return observation;
}

Observation Observer::examine() {
  Observation observation = observe();
  if (!has_ended_) kernel_.complete(observation, true);
  return observation;
}

Observation Observer::observe_in_full() {
  Observation observation = reader.read_threads(ThreadCalls::size);
  reader.read_streams(observation);
  if (!has_ended_) kernel_.complete(observation, false);
  name_all(observation);
  return observation;
}

void Observer::ask_for_stacks(bool is_about_to_end) {
  if (has_ended_ || !load(reader.trace().answers_stack_signal)) return;
  const Observation observation = glance();
  asked_for_stacks_ = observation.now;
  std::vector<const ThreadRecord*> asked;
  for (Id index = 0; index < observation.threads.size(); ++index) {
    const Observation::Thread& thread = observation.threads[index];
    if (thread.id <= 0 || !thread.serves_program() || thread.site(observation.now) != no_id ||
        blocks_signal(process_, thread.id, stack_signal) ||
        !(is_about_to_end || can_be_interrupted(process_, thread.id)))
      continue;
    if (tgkill(process_, thread.id, stack_signal) == 0)
      asked.push_back(&reader.trace().threads.records[index]);
  }
  const auto has_answered = [&](const ThreadRecord* record) {
    return load(record->seen) >= asked_for_stacks_;
  };
  for (const auto give_up = Clock::now() + 500ms;
       !std::ranges::all_of(asked, has_answered) && Clock::now() < give_up;)
    std::this_thread::sleep_for(1ms);
  // The threads need a moment to get back into the calls that they were in.
  if (!asked.empty()) std::this_thread::sleep_for(5ms);
}

}  // namespace streamjam::watched
