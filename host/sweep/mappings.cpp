#include "host/sweep/mappings.hpp"

#include <algorithm>
#include <set>

#include "common/base/limits.hpp"
#include "common/input/yaml.hpp"
#include "common/scenario/verbs.hpp"
#include "common/text/format.hpp"

namespace streamjam {
namespace {

enum class Order : std::uint8_t { by_stream, first_kernels_first };

constexpr std::string_view name_of(Order value) {
  switch (value) {
    case Order::by_stream: return "by-stream";
    case Order::first_kernels_first: return "first-kernels-first";
  }
  return {};
}
enum class Priority : std::uint8_t { same, first_high };

constexpr std::string_view name_of(Priority value) {
  switch (value) {
    case Priority::same: return "same";
    case Priority::first_high: return "first-high";
  }
  return {};
}

}  // namespace

namespace {

using Steps = std::vector<Node>;

Node setting(const Settings& settings, std::string_view name) {
  return {.kind = Node::Kind::scalar, .scalar = settings.find(name)->second, .key = std::string(name)};
}

Node map_of(std::initializer_list<std::pair<std::string_view, std::string_view>> entries) {
  Node map;
  for (const auto& [key, value] : entries) map.set(key, value);
  return map;
}

Node with_steps(Node map, std::string_view key, Steps steps) {
  Node& list = map.child(key);
  list.kind = Node::Kind::list;
  list.children = std::move(steps);
  return map;
}

Steps chain_described_by(const Settings& settings) {
  const auto of = [&](std::string_view name) -> const std::string& { return settings.find(name)->second; };
  const auto copies = [&](std::string_view name) {
    return Values().size(setting(settings, name), 0, limits::copy_bytes) > 0;
  };
  Steps chain;
  if (copies("copy-in")) chain.push_back(map_of({{"copy", "to-device"}, {"bytes", of("copy-in")}}));
  std::ignore = Values().count(setting(settings, "chain"), limits::graph_nodes);
  chain.push_back(map_of({{"launch", "link"},
                          {"times", of("chain")},
                          {"takes", of("takes")},
                          {"grid", of("grid")},
                          {"block", of("block")},
                          {"shared", of("shared")}}));
  if (copies("copy-out")) chain.push_back(map_of({{"copy", "to-host"}, {"bytes", of("copy-out")}}));
  return chain;
}

Steps chain_in(const Scenario& file) {
  const Node& threads = file.root.require("threads");
  if (threads.entries().size() != 1)
    threads.refuse("to be mapped, a scenario has one thread, whose steps are the chain");
  Steps chain;
  for (const Node& node : steps_in(threads.children.front().require("steps"))) {
    const Verb verb = read_step(node).entry.verb;
    if (verb == Verb::sync) continue;
    if (verb != Verb::launch && verb != Verb::copy && verb != Verb::callback && verb != Verb::invoke)
      node.refuse(
          "a chain that is to be mapped has only launches, copies, callbacks and a sync, or invokes "
          "functions");
    chain.emplace_back(node).erase("stream");
  }
  return chain;
}

/// Whether the step's description shows more than launches, copies and callbacks in the stream that it is
/// given.
bool resists_capture(const Node& step) {
  const Node* description = step.find("like");
  return description != nullptr && std::ranges::any_of(steps_in(*description), [](const Node& inner) {
           const Verb verb = read_step(inner).entry.verb;
           return (verb != Verb::launch && verb != Verb::copy && verb != Verb::callback) ||
                  std::ranges::any_of(std::array{"stream", "async", "memory", "cold"},
                                      [&](const char* option) { return inner.find(option) != nullptr; });
         });
}

class Mapper {
 public:
  Mapper(const Settings& settings, Steps chain, const Profile& profile)
      : mapping_(mapping_in(settings)),
        chain_(std::move(chain)),
        profile_(profile),
        all_threads_(Values().count(setting(settings, "threads"), limits::threads)),
        threads_(mapping_ == Mapping::process ? 1 : all_threads_),
        chains_(Values().count(setting(settings, "streams"), limits::streams)),
        pool_(Values().count(setting(settings, "pool"), limits::streams)),
        submitters_(std::min(Values().count(setting(settings, "submitters"), limits::threads), threads_)),
        order_(Values().choice<Order>(setting(settings, "order"))),
        priority_(Values().choice<Priority>(setting(settings, "priority"))) {
    if (all_threads_ * chains_ > limits::streams)
      throw InputError(text("threads times streams is over the limit of {}", limits::streams));
  }

  void map(Workload& workload) {
    workload.processes = all_threads_ / threads_;
    workload.chains = all_threads_ * chains_;
    workload.skipped = reason_to_skip();
    Node& root = workload.scenario.root;
    root.erase("threads");
    root.erase("streams");
    root.erase("expect");
    root.child("params").set(rounds_param, "1");
    if (!workload.skipped.empty()) mapping_ = Mapping::legacy;
    std::vector<Steps> of_submitters(mapping_ == Mapping::funnel ? submitters_ : 0);
    for (Index thread = 0; thread < threads_; ++thread) {
      std::vector<std::string> streams(chains_);
      for (Index chain = 0; chain < chains_; ++chain) streams[chain] = declare_stream(root, thread, chain);
      Steps steps = submissions(streams);
      if (mapping_ == Mapping::funnel)
        steps = handed_over(steps, thread, of_submitters[thread % submitters_]);
      for (const auto& stream : std::set(streams.begin(), streams.end()))
        steps.push_back(map_of({{"sync", stream}}));
      add_thread(root, text("worker{}", thread), std::move(steps));
    }
    for (Index submitter = 0; submitter < of_submitters.size(); ++submitter)
      add_thread(root, text("submitter{}", submitter), std::move(of_submitters[submitter]));
  }

 private:
  [[nodiscard]] std::uint64_t sms_of_each() const {
    return profile_.device.sms / threads_ / profile_.green_context_step * profile_.green_context_step;
  }

  [[nodiscard]] std::string reason_to_skip() const {
    if (mapping_ == Mapping::green && sms_of_each() < profile_.green_context_sms(1))
      return text("{} SMs make only {} green contexts", profile_.device.sms,
                  profile_.device.sms / profile_.green_context_sms(1));
    const auto invokes = [](const Node& step) { return read_step(step).entry.verb == Verb::invoke; };
    if (mapping_ == Mapping::graph_pdl && std::ranges::any_of(chain_, invokes))
      return "a function launches its own kernels, so they cannot be made programmatic";
    if (mapping_ == Mapping::graph && std::ranges::any_of(chain_, resists_capture))
      return "by its description, a function does more than a graph can capture";
    const bool has_own_streams = mapping_ != Mapping::legacy && mapping_ != Mapping::per_thread &&
                                 mapping_ != Mapping::shared && mapping_ != Mapping::pool;
    if (priority_ == Priority::first_high && (!has_own_streams || mapping_ == Mapping::process))
      return "a priority needs a stream of the thread's own, beside others in one process";
    return {};
  }

  std::string declare_stream(Node& root, Index thread, Index chain) const {
    if (mapping_ == Mapping::legacy || mapping_ == Mapping::per_thread) return "default";
    Index number = (thread * chains_) + chain;
    if (mapping_ == Mapping::shared) number = 0;
    if (mapping_ == Mapping::pool) number %= pool_;
    if (mapping_ == Mapping::green) number = thread;
    auto name = text("s{}", number);
    Node& stream = root.child("streams").child(name);
    stream.set("kind", mapping_ == Mapping::blocking ? "blocking" : "non-blocking");
    if (mapping_ == Mapping::green) stream.set("sms", std::to_string(sms_of_each()));
    if (priority_ == Priority::first_high && thread == 0) stream.set("priority", "-1");
    return name;
  }

  /// Puts one chain in each of the streams.
  [[nodiscard]] Steps submissions(const std::vector<std::string>& streams) const {
    Steps steps;
    const auto add = [](Steps& list, Node step, const std::string& stream) {
      list.emplace_back(std::move(step)).set("stream", stream);
    };
    if (mapping_ == Mapping::graph || mapping_ == Mapping::graph_pdl) {
      Node graph = with_steps({}, "graph", chain_);
      if (mapping_ == Mapping::graph_pdl) graph.set("programmatic", "true");
      for (const auto& stream : streams) add(steps, graph, stream);
    } else if (order_ == Order::by_stream || streams.size() == 1) {
      for (const auto& stream : streams) {
        for (const Node& step : chain_) add(steps, step, stream);
      }
    } else {
      for (Node step : chain_) {
        const std::string times = step.find("times") != nullptr ? step.require("times").word() : "1";
        step.erase("times");
        Steps across;
        for (const auto& stream : streams) add(across, step, stream);
        steps.push_back(with_steps(map_of({{"repeat", times}}), "steps", std::move(across)));
      }
    }
    return steps;
  }

  /// A submitter serves its workers in turn. Returns what is left for the worker to do.
  static Steps handed_over(const Steps& submissions, Index worker, Steps& of_submitter) {
    const auto asked = text("asked{}", worker);
    const auto queued = text("queued{}", worker);
    of_submitter.push_back(map_of({{"await", asked}}));
    of_submitter.insert(of_submitter.end(), submissions.begin(), submissions.end());
    of_submitter.push_back(map_of({{"set", queued}}));
    return {map_of({{"set", asked}}), map_of({{"await", queued}})};
  }

  void add_thread(Node& root, const std::string& name, Steps steps) const {
    Node thread =
        with_steps(map_of({{"repeat", text("${}", rounds_param)},
                           {"default_stream", mapping_ == Mapping::per_thread ? "per-thread" : "legacy"}}),
                   "steps", std::move(steps));
    thread.key = name;
    root.child("threads").child(name) = std::move(thread);
  }

  Mapping mapping_;
  Steps chain_;
  const Profile& profile_;
  std::uint64_t all_threads_;
  /// In one process.
  std::uint64_t threads_;
  /// Of one thread, in a round.
  std::uint64_t chains_;
  std::uint64_t pool_;
  std::uint64_t submitters_;
  Order order_;
  Priority priority_;
};

}  // namespace

std::vector<Axis> issue_axes() {
  return {{"threads", {"1", "4", "16"}}, {"streams", {"1"}}, {"order", {"by-stream"}},
          {"priority", {"same"}},        {"pool", {"4"}},    {"submitters", {"4"}}};
}

std::vector<Axis> chain_axes() {
  return {{"chain", {"100"}}, {"takes", {"0"}},   {"grid", {"1"}},    {"block", {"32"}},
          {"shared", {"0"}},  {"copy-in", {"0"}}, {"copy-out", {"0"}}};
}

Axis every_mapping() {
  Axis axis{.name = "mapping"};
  for (const Mapping mapping : enum_values<Mapping>) {
    if (mapping != Mapping::as_written) axis.values.emplace_back(name_of(mapping));
  }
  return axis;
}

bool is_issue_axis(std::string_view name) {
  return name == "mapping" || std::ranges::count(issue_axes(), name, &Axis::name) > 0;
}

Mapping mapping_in(const Settings& settings) {
  return Values().choice<Mapping>(setting(settings, "mapping"));
}

Workload workload_for(const Settings& settings, const std::optional<Scenario>& file, const Profile& profile) {
  Workload workload{.scenario = file.value_or(Scenario{.name = "chains"})};
  for (const auto& [name, value] : settings) {
    if (workload.scenario.has_param(name) &&
        (mapping_in(settings) == Mapping::as_written || !is_issue_axis(name)))
      workload.scenario.set_param(name, value);
  }
  for (const auto& [name, value] : variables_in(settings)) workload.scenario.set_variable(name, value);
  if (mapping_in(settings) != Mapping::as_written) {
    Mapper(settings, file ? chain_in(*file) : chain_described_by(settings), profile).map(workload);
  } else if (!file) {
    throw InputError("the mapping as-written needs a scenario file");
  }
  return workload;
}

}  // namespace streamjam
