#include "host/analysis/record/step_writer.hpp"

#include <algorithm>
#include <span>

#include "common/base/limits.hpp"
#include "common/driver/call_table.hpp"
#include "common/text/format.hpp"

namespace streamjam::watched {
namespace {

using Steps = std::span<const Script::Step>;

std::vector<std::string> name_threads(const Script& script, ProgramNames& names) {
  UniqueNames unique;
  std::vector<std::string> by_actor;
  for (const Script::Actor& actor : script.actors) {
    const bool is_written = !actor.is_callback() && !actor.steps.empty();
    by_actor.push_back(is_written ? unique.add(names.thread_of(actor)) : "thread");
  }
  return by_actor;
}

std::string with_remark(const std::string& comment, std::string_view remark) {
  return text("{}{}{}", comment, comment.empty() ? "" : "; ", remark);
}

class StepWriter {
 public:
  StepWriter(const Script& script, const Observation& observation, const Finding& finding,
             ProgramNames& names)
      : script_(script),
        observation_(observation),
        finding_(finding),
        names_(names),
        thread_names_(name_threads(script, names)),
        flags_(script, names, thread_names_) {
    name_mutexes();
  }

  WrittenSteps write() && {
    for (bool is_settled = false; !is_settled;) {
      write_threads();
      is_settled = true;
      for (WrittenThread& thread : written_.threads) is_settled = flags_.settle(thread.lines) && is_settled;
    }
    written_.flags = flags_.never_set();
    return std::move(written_);
  }

 private:
  /// A scenario has no read locks. So each party of readers gets a mutex of its own, and a writer takes them
  /// all.
  struct MutexNames {
    std::string own;
    std::map<Index, std::string> by_reader;
  };

  void name_mutexes() {
    UniqueNames unique;
    for (const Script::Actor& actor : script_.actors) {
      for (const Script::Step& step : actor.steps) {
        if (step.action != Script::Action::lock) continue;
        const Script::Section& section = script_.sections[step.subject];
        const Script::Mutex& mutex = script_.mutexes[section.mutex];
        MutexNames& names = mutexes_[section.mutex];
        if (names.own.empty()) names.own = unique.add(names_.object_at(mutex.address, mutex.kind, step.site));
        if (section.is_shared && !names.by_reader.contains(actor.party)) {
          const auto name = names.by_reader.empty() ? names.own : unique.add(names.own + "_reader");
          names.by_reader[actor.party] = name;
        }
      }
    }
  }

  void write_threads() {
    flags_.restart();
    cold_kernels_.clear();
    written_.threads.clear();
    std::vector<Index> threads;
    bool sets_the_scene = false;
    for (Index actor = 0; actor < script_.actors.size(); ++actor) {
      const auto& steps = script_.actors[actor].steps;
      if (script_.actors[actor].is_callback() || steps.empty()) continue;
      threads.push_back(actor);
      sets_the_scene = sets_the_scene || steps.front().time < script_.start;
    }
    for (const Index actor : threads) {
      written_.threads.push_back({.name = thread_names_[actor]});
      const Steps steps = script_.actors[actor].steps;
      const auto start =
          std::ranges::find_if(steps, [&](const Script::Step& step) { return step.time >= script_.start; });
      Lines lines = lines_of(actor, {steps.begin(), start});
      if (sets_the_scene && threads.size() > 1)
        lines.push_back({.words = "barrier: start", .comment = "the record begins here"});
      std::ranges::move(lines_of(actor, {start, steps.end()}), std::back_inserter(lines));
      roll_up(lines);
      written_.threads.back().lines = std::move(lines);
    }
  }

  std::string comment_on(const Script::Step& step) {
    const std::string& at = names_.place_of(step.site);
    if (step.is_stuck) return with_remark(at, "it was waiting here");
    const bool is_guess = step.action == Script::Action::await &&
                          script_.signals[step.subject].kind == Script::Signal::Kind::guessed_order;
    return is_guess ? with_remark(at, "a guess: it may also have taken results that were ready") : at;
  }

  Lines lines_of(Index actor, Steps steps) {
    Lines lines;
    while (!steps.empty()) {
      const Script::Step& step = steps.front();
      const auto comment = comment_on(step);
      Index count = 1;
      switch (step.action) {
        case Script::Action::call:
          while (count < steps.size() && continues_launch(step, steps[count])) ++count;
          lines.push_back(call_line(steps.first(count), comment));
          break;
        case Script::Action::lock: add_mutex_lines("lock", actor, step, comment, lines); break;
        case Script::Action::unlock: add_mutex_lines("unlock", actor, step, "", lines); break;
        case Script::Action::set:
          std::ranges::move(flags_.set_lines(step, comment), std::back_inserter(lines));
          break;
        case Script::Action::await: lines.push_back(flags_.await_line(actor, step, comment)); break;
      }
      steps = steps.subspan(count);
    }
    return lines;
  }

  void add_mutex_lines(std::string_view verb, Index actor, const Script::Step& step,
                       const std::string& comment, Lines& lines) {
    const Script::Section& section = script_.sections[step.subject];
    const MutexNames& names = mutexes_[section.mutex];
    const auto add = [&](const std::string& name) {
      lines.push_back({.words = text("{}: {}", verb, name), .comment = comment});
    };
    if (names.by_reader.empty()) add(names.own);
    for (const auto& [party, name] : names.by_reader) {
      if (!section.is_shared || party == script_.actors[actor].party) add(name);
    }
  }

  /// Kernels and memsets that one line queues in a row are one step, whichever they are, unless they may not
  /// have ended.
  bool continues_launch(const Script::Step& first_step, const Script::Step& step) {
    if (step.action != Script::Action::call || step.is_stuck) return false;
    const Script::DriverCall& first = script_.calls[first_step.subject];
    const Script::DriverCall& next = script_.calls[step.subject];
    const auto is = [](const Entry& call, WorkKind kind) { return call.is_work && call.kind == kind; };
    const bool is_alike =
        is(next.entry, WorkKind::kernel) || (is(next.entry, WorkKind::memset) && !next.is_pending);
    return is(first.entry, WorkKind::kernel) && is_alike && first.entry.stream == next.entry.stream &&
           first.is_pending == next.is_pending &&
           names_.place_of(first_step.site) == names_.place_of(step.site) &&
           (!first.is_pending ||
            (is_same_kernel(first.entry, next.entry) && next.entry.call != Call::function_load));
  }

  static bool is_same_kernel(const Entry& one, const Entry& other) {
    const auto key = [](const Entry& call) {
      return std::tie(call.kernel, call.shape.grid, call.shape.block, call.shape.shared);
    };
    return key(one) == key(other);
  }

  std::string stream_of(const Entry& call) {
    const StreamFacts& facts = observation_.streams[call.stream].facts;
    if (facts.kind == StreamKind::legacy || facts.kind == StreamKind::per_thread)
      return std::string(name_of(facts.kind));
    auto name = text("stream{}", facts.number);
    written_.streams.insert(facts.priority == 0 ? text("{}: {}", name, name_of(facts.kind))
                                                : text("{}: {{kind: {}, priority: {}}}", name,
                                                       name_of(facts.kind), facts.priority));
    return name;
  }

  Line launch_line(Steps steps, std::string comment) {
    const Script::DriverCall& first = script_.calls[steps.front().subject];
    const Entry& call = first.entry;
    const auto name = names_.kernel_of(call);
    auto words = text("launch: {}, stream: {}", name, stream_of(call));
    if (steps.size() > 1) words += text(", times: {}", steps.size());
    if (!std::ranges::all_of(
            steps, [&](const auto& step) { return is_same_kernel(call, script_.calls[step.subject].entry); }))
      return {.words = text("{{{}}}", words),
              .comment = with_remark(comment, "several kernels, named after the first")};
    if (call.shape.grid != Shape().grid)
      words += text(", grid: {}", std::min<std::uint64_t>(call.shape.grid, limits::grid));
    if (call.shape.block != Shape().block) words += text(", block: {}", call.shape.block);
    if (call.shape.shared != 0) words += text(", shared: {}", call.shape.shared);
    const bool is_cold = call.call == Call::function_load && first.is_pending &&
                         std::ranges::count(finding_.causes, Cause::lazy_loading) > 0 &&
                         cold_kernels_.size() < limits::cold_kernels;
    if (is_cold && cold_kernels_.insert(name).second)
      words += text(", cold: {}", call.returned == never ? "module" : "function");
    // A deadlock is proved whichever kernels have ended.
    if (first.is_pending && finding_.verdict == Verdict::stall)
      comment = with_remark(comment, "may not have ended: what does it wait for, or set?");
    return {.words = text("{{{}}}", words), .comment = std::move(comment)};
  }

  std::string copy_words(const Entry& call) {
    const bool is_blocking = call.call == Call::copy;
    if (is_blocking && observation_.streams[call.stream].facts.kind == StreamKind::per_thread)
      written_.threads.back().has_per_thread_default = true;
    return text("copy: {}, bytes: {}, memory: {}, {}", name_of(call.direction),
                std::clamp<std::uint64_t>(call.object, 1, limits::copy_bytes),
                call.is_pageable ? "pageable" : "pinned",
                is_blocking ? "async: false" : "stream: " + stream_of(call));
  }

  Line callback_line(const Script::DriverCall& call, std::string comment) {
    Lines body = lines_of(call.callback, script_.actors[call.callback].steps);
    if (call.entry.entered > observation_.streams[call.entry.stream].facts.callback_started)
      comment = with_remark(comment, "had not started: what does it wait for, or set?");
    return {Line::Form::callback, stream_of(call.entry), std::move(comment), std::move(body)};
  }

  Line work_line(Steps steps, const std::string& comment) {
    const Script::DriverCall& made = script_.calls[steps.front().subject];
    const Entry& call = made.entry;
    const auto in_stream = [&](std::string_view words) {
      return Line{.words = text("{{{}, stream: {}}}", words, stream_of(call)), .comment = comment};
    };
    switch (call.kind) {
      case WorkKind::kernel: return launch_line(steps, comment);
      case WorkKind::callback: return callback_line(made, comment);
      case WorkKind::copy: return {.words = text("{{{}}}", copy_words(call)), .comment = comment};
      case WorkKind::memset: return in_stream("call: memset");
      case WorkKind::record: return in_stream(text("record: event{}", call.object));
      case WorkKind::wait_event: return in_stream(text("wait_event: event{}", call.object));
      case WorkKind::wait_value:
        return {Line::Form::wait_value, stream_of(call), with_remark(comment, "what sets this flag?")};
      case WorkKind::write_value: break;
    }
    return {Line::Form::write_value, stream_of(call), comment};
  }

  Line call_line(Steps steps, const std::string& comment) {
    const Entry& call = script_.calls[steps.front().subject].entry;
    if (call.is_work) return work_line(steps, comment);
    if (call.call == Call::free) return {Line::Form::free, "device", comment};
    if (call.call == Call::free_host) return {Line::Form::free, "pinned", comment};
    if (call.call == Call::unregister) return {Line::Form::free, "registered", comment};
    if (call.call == Call::set_limit) return {.words = "call: set-limit", .comment = comment};
    if (row_of(call.call).waits_for == SyncScope::device)
      return {.words = "sync: device", .comment = comment};
    return {.words = "sync: " + (call.stream != no_id ? stream_of(call) : text("event{}", call.object)),
            .comment = call.call == Call::query ? with_remark(comment, "a query") : comment};
  }

  const Script& script_;
  const Observation& observation_;
  const Finding& finding_;
  ProgramNames& names_;
  std::vector<std::string> thread_names_;
  Flags flags_;
  std::map<Index, MutexNames> mutexes_;
  std::set<std::string> cold_kernels_;
  WrittenSteps written_;
};

}  // namespace

WrittenSteps write_steps(const Script& script, const Observation& observation, const Finding& finding,
                         ProgramNames& names) {
  return StepWriter(script, observation, finding, names).write();
}

}  // namespace streamjam::watched
