#include "host/analysis/predict/predict.hpp"

#include <filesystem>
#include <fstream>

#include "common/text/format.hpp"
#include "host/analysis/predict/cycles.hpp"

namespace streamjam::watched {
namespace {

using ResourceKind = Resource::Kind;

std::string source_line(const std::filesystem::path& path, int number) {
  std::error_code ignored;
  std::ifstream file(std::filesystem::is_regular_file(path, ignored) ? path : "");
  std::string line;
  while (number-- > 0 && std::getline(file, line)) {
  }
  return file ? line : "";
}

/// Gives a cycle its words.
class Teller {
 public:
  Teller(Observer& observer, const std::vector<Dependency>& all)
      : observer_(observer), all_(all), observation_(observer.observe_in_full()) {}

  Prediction tell(Cycle cycle) {
    // It reads best from a thread of the program's own.
    std::ranges::rotate(cycle.links, std::ranges::find_if(cycle.links, [&](const Cycle::Link& link) {
                          return !is_in_callback(all_[link.dependency]);
                        }));
    unnamed_.clear();
    Prediction prediction{.is_doubtful = cycle.is_doubtful};
    for (const Cycle::Link& link : cycle.links) {
      const Dependency& step = all_[link.dependency];
      Prediction::Part part{.who = who(step),
                            .then_at = observer_.locate(step.site),
                            .hooked = observer_.reader.stack_of(step.site).call,
                            .locks = static_cast<std::uint32_t>(held_by(step).size())};
      describe_first(link, part);
      part.then = describe_wait(link, part.then_at);
      prediction.is_doubtful = prediction.is_doubtful || may_not_be_a_wait(step, part.then_at);
      prediction.parts.push_back(std::move(part));
    }
    explain(cycle, prediction);
    return prediction;
  }

 private:
  [[nodiscard]] std::string name_of_thread(std::uint64_t thread) const {
    return thread < observation_.threads.size() ? "thread " + observation_.threads[thread].name : "a thread";
  }

  std::string who(const Dependency& step) {
    if (!is_in_callback(step)) return name_of_thread(step.thread);
    const Stack& stack = observer_.locate(step.site).stack;
    const auto outermost = std::ranges::find_if(stack.rbegin(), stack.rend(), &StackFrame::is_users);
    return outermost != stack.rend() ? "callback " + outermost->function : "a callback";
  }

  /// An object that is no variable gets a letter.
  std::string name_of_object(const Dependency& step) {
    if (step.wait == WaitKind::gil) return "the GIL";
    std::string name = observer_.name_of_variable(step.object);
    if (name.empty())
      name = unnamed_.try_emplace(lock_of(step), 1, static_cast<char>('A' + unnamed_.size())).first->second;
    return text("{} {}", row_of(step.wait).noun, name);
  }

  void describe_first(const Cycle::Link& link, Prediction::Part& part) {
    const Dependency& step = all_[link.dependency];
    const Id through = link.keeps.through;
    if (through != no_id) part.first_at = observer_.locate(all_[through].site);
    switch (link.keeps.resource.kind) {
      case ResourceKind::lock: part.first = "takes " + name_of_object(all_[through]); break;
      case ResourceKind::gil: part.first = "takes the GIL"; break;
      case ResourceKind::thread_end: part.first = "has not ended"; break;
      case ResourceKind::wake_up: part.first = "has yet to signal " + name_of_object(all_[through]); break;
      case ResourceKind::driver_lock: part.first = "takes the driver's lock"; break;
      case ResourceKind::gpu_work:
        part.first = "is queued";
        part.first_at = observer_.locate(step.queued_at);
        break;
    }
  }

  std::string describe_wait(const Cycle::Link& link, const Location& at) {
    const Dependency& step = all_[link.dependency];
    switch (link.wants.kind) {
      case ResourceKind::thread_end: return "joins " + name_of_thread(step.object);
      case ResourceKind::gpu_work: return text("waits for the callback in {}", at.call);
      case ResourceKind::driver_lock: return text("waits for the driver's lock in {}", at.call);
      case ResourceKind::lock:
      case ResourceKind::gil:
      case ResourceKind::wake_up: break;
    }
    return "waits for " + name_of_object(step);
  }

  [[nodiscard]] bool may_not_be_a_wait(const Dependency& step, const Location& at) const {
    // Other libraries than the standard one build their own locks from futexes.
    if (step.wait == WaitKind::futex)
      return std::ranges::none_of(
          at.stack, [](const StackFrame& frame) { return frame.function.starts_with("std::"); });
    if (step.wait != WaitKind::python_lock) return false;
    // A free Python lock is taken in the same way whether or not the caller would have waited.
    const auto frame = std::ranges::find_if(at.stack, &StackFrame::is_python);
    if (frame == at.stack.end()) return true;
    const std::filesystem::path folder = observer_.reader.text_at(observer_.reader.trace().folder);
    const std::string line = source_line(folder / frame->file, frame->line);
    return line.find("with ") == std::string::npos && line.find("acquire()") == std::string::npos;
  }

  static void explain(const Cycle& cycle, Prediction& prediction) {
    const auto part_that_wants = [&](ResourceKind kind) -> const Prediction::Part* {
      const auto link =
          std::ranges::find(cycle.links, kind, [](const Cycle::Link& each) { return each.wants.kind; });
      return link != cycle.links.end() ? &prediction.parts[link - cycle.links.begin()] : nullptr;
    };
    const bool has_gil = part_that_wants(ResourceKind::gil) != nullptr;
    if (const auto* call = part_that_wants(ResourceKind::gpu_work)) {
      prediction.causes.push_back(Cause::host_callback);
      const auto* stopped = part_that_wants(ResourceKind::driver_lock);
      prediction.fix =
          text("release {} before {}, or let the callback take no lock", has_gil ? "the GIL" : "the lock",
               (stopped != nullptr ? stopped : call)->then_at.call);
    } else if (part_that_wants(ResourceKind::thread_end) != nullptr ||
               part_that_wants(ResourceKind::wake_up) != nullptr) {
      prediction.causes.push_back(Cause::circular_wait);
      prediction.fix =
          text("release {} before waiting for the other thread", has_gil ? "the GIL" : "the lock");
    } else {
      if (!has_gil) prediction.causes.push_back(Cause::lock_order);
      prediction.fix = has_gil ? "release the GIL before taking the other lock"
                               : "take these locks in one order in every thread";
    }
    if (has_gil) prediction.causes.push_back(Cause::gil);
  }

  Observer& observer_;
  const std::vector<Dependency>& all_;
  Observation observation_;
  std::map<LockName, std::string> unnamed_;
};

}  // namespace

Dependencies gather_dependencies(Observer& observer) {
  const TraceReader& reader = observer.reader;
  Dependencies dependencies{.all = read_dependencies(reader.trace())};
  for (const auto& stream : observer.observe().streams) dependencies.streams.push_back(stream.facts.kind);
  for (Id index = 0; index < dependencies.all.size(); ++index) {
    const Dependency& step = dependencies.all[index];
    if (!step.is_private) continue;
    if (step.wait != WaitKind::python_lock) {
      if (!reader.code_at(step.object).module.empty()) dependencies.globals.insert(step.object);
    } else if (held_by(step).empty()) {
      const auto frames = reader.stack_of(step.site).python_frames;
      if (!frames.empty() && frames.front().function.ends_with("_set_tstate_lock"))
        dependencies.life_locks.insert(index);
    }
  }
  return dependencies;
}

Predictions predict(Observer& observer, const Rules& rules) {
  const Dependencies dependencies = gather_dependencies(observer);
  const Cycles cycles = find_cycles(dependencies, rules);
  Predictions predictions{.is_complete =
                              cycles.is_complete && !load(observer.reader.trace().lacks_dependencies)};
  if (cycles.found.empty()) return predictions;
  Teller teller(observer, dependencies.all);
  std::vector<Prediction> told;
  told.reserve(cycles.found.size());
  for (const Cycle& cycle : cycles.found) told.push_back(teller.tell(cycle));
  std::ranges::stable_sort(told, {}, &Prediction::is_doubtful);
  std::set<std::multiset<StackFrame>> known;
  for (Prediction& prediction : told) {
    // A longer cycle that has all the lines of a shorter one is mended together with it.
    const auto lines = prediction.lines();
    if (std::ranges::any_of(known,
                            [&](const auto& earlier) { return std::ranges::includes(lines, earlier); }))
      continue;
    known.insert(lines);
    predictions.found.push_back(std::move(prediction));
  }
  return predictions;
}

}  // namespace streamjam::watched
