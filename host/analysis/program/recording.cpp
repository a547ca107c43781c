#include "host/analysis/program/recording.hpp"

#include <algorithm>
#include <filesystem>
#include <set>

#include "common/base/limits.hpp"
#include "common/text/format.hpp"

namespace streamjam::watched {
namespace {

/// Never a word that YAML or a scenario gives a meaning to.
std::string plain_name(std::string_view raw) {
  constexpr std::size_t longest = 60;
  std::string name(raw.substr(0, std::min(raw.find('<'), longest)));
  std::ranges::replace_if(
      name, [](unsigned char letter) { return letter >= 128 || std::isalnum(letter) == 0; }, '_');
  const bool is_reserved =
      name.empty() || std::isalpha(name.front()) == 0 || name == "null" || name == "Null" || name == "NULL";
  return is_reserved ? "t" + name : name;
}

/// A scenario has one kind of lock, which stands for all of a program's.
bool waits_for_lock(const Observation::Thread& thread) {
  const Observation::Wait& wait = thread.wait;
  // Python's events and queues are locks too, and would be recorded as locks that are taken twice.
  return wait.since != 0 && !wait.has_deadline && row_of(wait.kind).ender == Ender::holder &&
         wait.kind != WaitKind::python_lock;
}

class Recorder {
 public:
  Recorder(const Observation& observation, const ProcessReport& report)
      : observation_(observation), report_(report) {}

  std::string document() {
    std::string threads;
    // Those that have ended come last, since there may not be room for them.
    for (const bool has_ended : {false, true}) {
      for (Id thread = 0; thread < observation_.threads.size() && thread_names_.size() < limits::threads;
           ++thread) {
        if ((observation_.threads[thread].id == 0) == has_ended) threads += thread_of(thread);
      }
    }
    if (threads.empty()) return "";
    std::erase_if(awaited_events_,
                  [&](const std::string& event) { return recorded_events_.contains(event); });
    std::string head = text(
        "# The last calls of {}, recorded by 'streamjam watch'.\n"
        "# It cannot see how long a kernel takes or what it waits for, nor how threads wait for each other.\n"
        "# Say so where a comment asks, with 'waits: FLAG' and 'sets: FLAG', and then run 'streamjam "
        "check'.\nversion: 1\n",
        printable(report_.program));
    for (const auto& [name, value] : report_.environment) variables_.insert(text("{}: {}", name, value));
    for (const auto& [key, entries] :
         {std::pair{"env", &variables_}, {"streams", &streams_}, {"buffers", &buffers_}}) {
      if (!entries->empty()) head += text("{}:\n  {}\n", key, join(*entries, "\n  "));
    }
    if (!flags_.empty()) head += text("flags: [{}]\n", join(flags_, ", "));
    if (!awaited_events_.empty()) head += text("events: [{}]\n", join(awaited_events_, ", "));
    return head + "threads:\n" + threads;
  }

 private:
  /// The round that hung, or else the last whole round or two, going by its syncs. Pending work counts
  /// however old.
  [[nodiscard]] std::vector<Entry> calls_of(Id thread) const {
    std::map<Stamp, Entry> by_time;
    const auto& recent = observation_.threads[thread].calls;
    int syncs = 0;
    for (auto call = recent.rbegin(); call != recent.rend(); ++call) {
      if (is_sync(call->call) && call != recent.rbegin() &&
          ++syncs == (is_hang(report_.finding.verdict) ? 1 : 2))
        break;
      by_time[call->entered] = *call;
    }
    for (const auto& stream : observation_.streams) {
      for (const Entry& work : stream.work) {
        if (work.thread == thread) by_time[work.entered] = work;
      }
    }
    std::vector<Entry> calls;
    calls.reserve(by_time.size());
    for (const auto& [entered, call] : by_time) calls.push_back(call);
    return calls;
  }

  std::string thread_of(Id index) {
    const Observation::Thread& thread = observation_.threads[index];
    if (thread.callback != 0) return "";
    const auto calls = calls_of(index);
    std::vector<std::string> steps = mutex_steps(thread, "lock");
    for (auto call = calls.begin(); call != calls.end();) {
      const auto next =
          std::find_if(call + 1, calls.end(), [&](const Entry& other) { return !repeats(*call, other); });
      if (auto step = step_of(*call, next - call); !step.empty())
        steps.push_back(text("{}  # {}", step, comment_on(*call)));
      call = next;
    }
    if (waits_for_lock(thread)) {
      steps.push_back("lock: " + mutex_name(thread.wait));
      if (!holds_what_is_wanted(thread, thread)) steps.push_back("unlock: " + mutex_name(thread.wait));
    }
    std::ranges::copy(mutex_steps(thread, "unlock"), std::back_inserter(steps));
    if (steps.empty()) return "";
    std::string name = plain_name(thread.name);
    while (!thread_names_.insert(name).second) name += text("_{}", index);
    const bool is_per_thread = std::ranges::any_of(calls, [&](const Entry& call) {
      return call.is_work && call.call == Call::copy && kind_of(call) == StreamKind::per_thread;
    });
    return text("  {}:\n{}    steps:\n      - {}\n", name,
                is_per_thread ? "    default_stream: per-thread\n" : "", join(steps, "\n      - "));
  }

  /// For the mutexes that it holds and another thread waits for.
  std::vector<std::string> mutex_steps(const Observation::Thread& owner, std::string_view verb) {
    std::set<std::string> steps;
    for (const auto& thread : observation_.threads) {
      if (waits_for_lock(thread) && owner.id != 0 && holds_what_is_wanted(owner, thread))
        steps.insert(text("{}: {}", verb, mutex_name(thread.wait)));
    }
    return {steps.begin(), steps.end()};
  }

  [[nodiscard]] bool holds_what_is_wanted(const Observation::Thread& owner,
                                          const Observation::Thread& waiter) const {
    return waiter.wait.holder != no_id
               ? &observation_.threads[waiter.wait.holder] == &owner
               : std::ranges::count(owner.holds, waiter.wait.object, &Observation::HeldLock::object) > 0;
  }

  std::string mutex_name(const WaitRecord& wait) {
    return text("mutex{}", mutexes_.try_emplace(wait.object, mutexes_.size() + 1).first->second);
  }

  [[nodiscard]] StreamKind kind_of(const Entry& call) const {
    return observation_.streams[call.stream].facts.kind;
  }

  static bool repeats(const Entry& first, const Entry& other) {
    const auto key = [](const Entry& call) {
      return std::tie(call.site, call.kernel, call.stream, call.shape.grid, call.shape.block,
                      call.shape.shared);
    };
    return first.is_work && first.kind == WorkKind::kernel && other.call != Call::function_load &&
           key(first) == key(other);
  }

  [[nodiscard]] bool is_pending(const Entry& call) const {
    return call.returned == never || call.returned >= observation_.streams[call.stream].facts.finished_until;
  }

  [[nodiscard]] std::string comment_on(const Entry& call) const {
    const Location& at = observation_.location_of(call.site);
    const auto file = std::filesystem::path(at.file).filename().string();
    const auto where = at.line > 0 ? text("{}:{}", file, at.line) : text("{} in {}", at.function, file);
    std::string_view question;
    if (call.is_work && is_pending(call) && call.kind == WorkKind::kernel)
      question = "; may not have ended: what does it wait for, or set?";
    if (call.is_work && call.kind == WorkKind::wait_value) question = "; what sets this flag?";
    if (call.is_work && call.kind == WorkKind::callback) question = "; what else does it wait for, or set?";
    return printable(where) + std::string(question);
  }

  std::string stream_of(const Entry& call) {
    const StreamFacts& facts = observation_.streams[call.stream].facts;
    if (facts.kind == StreamKind::legacy || facts.kind == StreamKind::per_thread)
      return std::string(name_of(facts.kind));
    auto name = text("stream{}", facts.number);
    streams_.insert(facts.priority == 0
                        ? text("{}: {}", name, name_of(facts.kind))
                        : text("{}: {{kind: {}, priority: {}}}", name, name_of(facts.kind), facts.priority));
    return name;
  }

  std::string launch_of(const Entry& call, std::ptrdiff_t times) {
    const auto name = plain_name(observation_.name_of_work(call));
    auto step = text("launch: {}, stream: {}", name, stream_of(call));
    if (times > 1) step += text(", times: {}", times);
    if (call.shape.grid != Shape().grid)
      step += text(", grid: {}", std::min<std::uint64_t>(call.shape.grid, limits::grid));
    if (call.shape.block != Shape().block) step += text(", block: {}", call.shape.block);
    if (call.shape.shared != 0) step += text(", shared: {}", call.shape.shared);
    const bool is_cold = call.call == Call::function_load && is_pending(call) &&
                         std::ranges::count(report_.finding.causes, Cause::lazy_loading) > 0 &&
                         cold_kernels_.size() < limits::cold_kernels;
    if (is_cold && cold_kernels_.insert(name).second)
      step += text(", cold: {}", call.returned == never ? "module" : "function");
    return step;
  }

  std::string callback_of(const Entry& call) {
    const auto runner = std::ranges::find(observation_.threads, call.entered, &Observation::Thread::callback);
    const bool is_locking = runner != observation_.threads.end() && waits_for_lock(*runner);
    const auto steps =
        is_locking ? text("{{lock: {0}}}, {{unlock: {0}}}", mutex_name(runner->wait)) : "{spin: 1us}";
    return text("callback: [{}], stream: {}", steps, stream_of(call));
  }

  std::string copy_of(const Entry& call) {
    auto step = text("copy: {}, bytes: {}, memory: {}, ", name_of(call.direction),
                     std::clamp<std::uint64_t>(call.object, 1, limits::copy_bytes),
                     call.is_pageable ? "pageable" : "pinned");
    return step + (call.call == Call::copy ? "async: false" : "stream: " + stream_of(call));
  }

  std::string work_of(const Entry& call, std::ptrdiff_t times) {
    const auto event = text("event{}", call.object);
    switch (call.kind) {
      case WorkKind::kernel: return launch_of(call, times);
      case WorkKind::copy: return copy_of(call);
      case WorkKind::callback: return callback_of(call);
      case WorkKind::memset: return "call: memset, stream: " + stream_of(call);
      case WorkKind::record:
        return text("record: {}, stream: {}", *recorded_events_.insert(event).first, stream_of(call));
      case WorkKind::wait_event:
        return text("wait_event: {}, stream: {}", *awaited_events_.insert(event).first, stream_of(call));
      case WorkKind::wait_value:
      case WorkKind::write_value: break;
    }
    // The values are not known, so each operation gets a flag of its own.
    if (call.kind == WorkKind::wait_value && !is_pending(call)) return "";
    const auto flag = text("value{}", ++values_);
    if (call.kind == WorkKind::wait_value) flags_.insert(flag);
    return text("{}: {}, stream: {}", name_of(call.kind), flag, stream_of(call));
  }

  std::string free_of(std::string_view memory) {
    const auto name = text("buffer{}", buffers_.size() + 1);
    buffers_.insert(text("{}: {}", name, memory));
    return "free: " + name;
  }

  /// Empty for a call that has no verb.
  std::string step_of(const Entry& call, std::ptrdiff_t times) {
    if (call.is_work) {
      const auto step = work_of(call, times);
      return step.empty() ? step : text("{{{}}}", step);
    }
    if (row_of(call.call).waits_for == SyncScope::device) return "sync: device";
    if (call.is_poll || is_sync(call.call)) {
      return "sync: " + (call.stream != no_id ? stream_of(call)
                                              : *awaited_events_.insert(text("event{}", call.object)).first);
    }
    if (call.call == Call::free) return free_of("device");
    if (call.call == Call::free_host) return free_of("pinned");
    if (call.call == Call::unregister) return free_of("registered");
    return call.call == Call::set_limit ? "call: set-limit" : "";
  }

  const Observation& observation_;
  const ProcessReport& report_;
  // What the steps so far need declared.
  std::set<std::string> variables_;
  std::set<std::string> streams_;
  std::set<std::string> buffers_;
  std::set<std::string> flags_;
  std::set<std::string> awaited_events_;
  std::set<std::string> recorded_events_;
  std::set<std::string> thread_names_;
  std::map<std::uint64_t, Index> mutexes_;
  std::set<std::string> cold_kernels_;
  Index values_ = 0;
};

}  // namespace

std::string record_scenario(const Observation& observation, const ProcessReport& report) {
  return Recorder(observation, report).document();
}

}  // namespace streamjam::watched
