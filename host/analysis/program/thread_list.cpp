#include "host/analysis/program/thread_list.hpp"

#include <algorithm>
#include <set>

#include "common/text/format.hpp"
#include "host/analysis/program/host_waits.hpp"
#include "host/analysis/program/wait_words.hpp"

namespace streamjam::watched {
namespace {

/// The work that the thread is running as a callback, or nullptr.
const Entry* callback_of(const Observation::Thread& thread, const Observation& observation) {
  for (const auto& stream : observation.streams) {
    if (thread.callback == 0 || stream.facts.callback_started != thread.callback) continue;
    const auto work = std::ranges::find(stream.work, thread.callback, &Entry::entered);
    if (work != stream.work.end()) return &*work;
  }
  return nullptr;
}

std::string enders_in_words(Id waiter, const HostWaits::OfThread& found, const Observation& observation) {
  std::vector<std::string> enders;
  for (const auto& blocker : found.blockers) {
    if (blocker.thread == no_id) {
      enders.emplace_back("a thread of the parent process");
    } else {
      const bool has_ended = observation.threads[blocker.thread].id == 0;
      enders.push_back(label_of(blocker.thread, observation) + (has_ended ? ", which has ended" : ""));
    }
  }
  const Observation::Wait& wait = observation.threads[waiter].wait;
  if (found.ender == Ender::any_thread)
    enders.emplace_back(enders.empty() ? "another thread" : "a signal, if it has had none");
  if (found.ender == Ender::outside && wait.has_deadline) enders.emplace_back("its timeout");
  if (found.ender == Ender::outside && wait.is_shared) enders.emplace_back("another process");
  if (row_of(wait.kind).ender == Ender::outside)
    enders.push_back(awaited_by(observation.threads[waiter], observation));
  return join(enders, " and ");
}

}  // namespace

std::string host_function_of(const Entry& work, const Observation& observation) {
  const auto known = observation.host_functions.find(work.object);
  if (known != observation.host_functions.end() && known->second.is_users &&
      !known->second.function.starts_with("0x"))
    return known->second.function;
  // A binding's own function runs the user's, which shows once it waits.
  const auto runner = std::ranges::find(observation.threads, work.entered, &Observation::Thread::callback);
  if (runner == observation.threads.end()) return "";
  const Stack& stack = observation.location_of(runner->site(observation.now)).stack;
  const auto outermost = std::ranges::find_if(
      stack.rbegin(), stack.rend(), [](const StackFrame& frame) { return frame.is_users && frame.line > 0; });
  return outermost != stack.rend() ? outermost->function : "";
}

std::string label_of(Id thread, const Observation& observation) {
  const Entry* work = callback_of(observation.threads[thread], observation);
  if (work == nullptr) return "thread " + observation.threads[thread].name;
  const std::string function = host_function_of(*work, observation);
  return function.empty() ? "callback of " + observation.threads[work->thread].name : "callback " + function;
}

std::vector<Pending::Thread> list_threads(const Observation& observation,
                                          const std::vector<Pending::Thread>& diagnosed) {
  std::set<std::string> stuck;
  for (const Pending::Thread& thread : diagnosed) {
    if (thread.stuck_behind_cycle) stuck.insert(thread.name);
  }
  const Incident* fatal = observation.incident(IncidentKind::fatal_signal);
  const HostWaits waits(observation, Duration::zero());
  std::vector<Pending::Thread> threads;
  for (Id index = 0; index < observation.threads.size(); ++index) {
    const Observation::Thread& observed = observation.threads[index];
    if (!observed.serves_program()) continue;
    const Location& at = observation.location_of(observed.site(observation.now));
    const bool is_callback = callback_of(observed, observation) != nullptr;
    Pending::Thread& thread = threads.emplace_back(
        Pending::Thread{.name = is_callback ? label_of(index, observation) : observed.name,
                        .is_callback = is_callback,
                        .call = "running",
                        .line = at.line,
                        .file = at.file,
                        .function = at.function,
                        .id = observed.id,
                        .stack = at.stack});
    const Stack& makers = observation.location_of(observed.made_at).stack;
    if (const auto maker = std::ranges::find_if(makers, &StackFrame::is_users);
        maker != makers.end() && !observed.is_helper)
      thread.started_at = *maker;
    thread.has_got_signal = fatal != nullptr && fatal->thread == index;
    thread.stuck_behind_cycle = stuck.contains(thread.name);
    if (observed.is_waiting(observation.now)) {
      thread.call = waiting_function_of(observed, observation);
      thread.subject = awaited_by(observed, observation);
      thread.wait = observed.wait.kind;
      thread.ended_by = enders_in_words(index, waits.of[index], observation);
    } else if (const Entry* call = observed.open_call(observation.now)) {
      thread.call = at.call + (call->is_poll ? ", over and over" : "");
      if (call->is_work) thread.subject = observation.name_of_work(*call);
    }
  }
  return threads;
}

}  // namespace streamjam::watched
