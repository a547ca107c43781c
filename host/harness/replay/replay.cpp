#include "host/harness/replay/replay.hpp"

#include <algorithm>
#include <map>
#include <optional>
#include <set>

#include "common/base/limits.hpp"
#include "common/input/yaml.hpp"
#include "common/text/format.hpp"
#include "common/text/units.hpp"

namespace streamjam {
namespace {

constexpr std::int64_t format_version = 1;

/// The ops of each thread, without loops. A replay file identifies an op by its thread and its position in
/// this list, counted from 1. Changing the order would break the files that users have stored.
std::vector<std::vector<Index>> steps_by_thread(const Plan& plan) {
  std::vector<std::vector<Index>> steps(plan.threads.size());
  for (const Op& op : plan.ops) {
    if (op.kind != OpKind::loop) steps[op.thread].push_back(op.id);
  }
  return steps;
}

std::string shown(const Node* node) {
  if (node == nullptr || node->kind == Node::Kind::null) return "absent";
  if (node->kind == Node::Kind::scalar) return text("'{}'", node->scalar);
  return text("{} long", node->children.size());
}

bool is_empty(const Node* node) {
  return node == nullptr || (node->scalar.empty() && node->children.empty());
}

std::optional<std::string> difference(const Node* made_for, const Node* given, const std::string& path);

/// The order of the keys does not count as a difference.
std::optional<std::string> difference_of_maps(const Node& made_for, const Node& given,
                                              const std::string& path) {
  std::set<std::string> keys;
  for (const Node* side : {&made_for, &given}) {
    for (const Node& entry : side->children) keys.insert(entry.key);
  }
  for (const auto& key : keys) {
    if (auto found = difference(made_for.find(key), given.find(key), text("{}.{}", path, key))) return found;
  }
  return std::nullopt;
}

/// Describes the first difference between a node of the replay's scenario and the same node of the given
/// scenario.
std::optional<std::string> difference(const Node* made_for, const Node* given, const std::string& path) {
  const Node nothing{.kind = Node::Kind::map};
  const Node& one = is_empty(made_for) ? nothing : *made_for;
  const Node& other = is_empty(given) ? nothing : *given;
  if (one.kind == Node::Kind::map && other.kind == Node::Kind::map)
    return difference_of_maps(one, other, path);
  if (one.kind != other.kind || shown(made_for) != shown(given))
    return text("{} is {} in the replay, and {}", path, shown(made_for), shown(given));
  for (Index item = 0; item < one.children.size(); ++item) {
    if (auto found = difference(&one.children[item], &other.children[item], text("{}[{}]", path, item)))
      return found;
  }
  return std::nullopt;
}

bool can_happen_to(Cue::Event event, const Op& op, const Plan& plan) {
  if (event == Cue::Event::starts) return op.kind == OpKind::launch || op.kind == OpKind::callback;
  if (event == Cue::Event::wave_ends) return op.kind == OpKind::launch;
  if (event == Cue::Event::ends) return queues_work(op.kind);
  return op.actor != op.thread ||
         std::ranges::count(plan.routines[plan.threads[op.thread].routine], op.id) > 0;
}

}  // namespace

Replay::Replay(const Scenario& scenario, const Plan& plan, const std::vector<Cue>& cues, Verdict verdict) {
  root_.set("version", std::to_string(format_version));
  Node& embedded = root_.child("scenario");
  embedded.set("name", scenario.name);
  for (const Node& entry : scenario.root.children) {
    if (entry.key != "description") embedded.child(entry.key) = entry;
  }
  name_profile(embedded, plan.rules.profile());
  // A replay is often copied to another machine, where the path of a profile file would not exist.
  if (!plan.rules.profile().path.empty()) embedded.erase("profile");

  const auto steps = steps_by_thread(plan);
  Node& schedule = root_.child("schedule");
  schedule.kind = Node::Kind::list;
  for (const Cue& cue : cues) {
    const Op& op = plan.ops[cue.op];
    Node& item = schedule.children.emplace_back();
    item.set("thread", plan.threads[op.thread].name);
    item.set("step", std::to_string(std::ranges::lower_bound(steps[op.thread], op.id) -
                                    steps[op.thread].begin() + 1));
    item.set(name_of(cue.event), op.label);
    if (cue.times > 1) item.set("times", std::to_string(cue.times));
    if (cue.blocks > 0) item.set("grid-ended", std::to_string(cue.blocks));
  }
  // The verdict comes last, so that load() can detect a truncated file by its absence.
  root_.set("verdict", name_of(verdict));
}

Replay Replay::load(const std::string& path) {
  return reading(path, [&] {
    Node root = read_yaml_file(path);
    if (root.find("holds") != nullptr)
      throw InputError({1, 1}, "this is the replay of a program, and names no command; give that after --");
    if (root.find("schedule") == nullptr)
      throw InputError({1, 1},
                       "this is not a replay: it has no 'schedule'; 'check --save-replay' writes one");
    check_version(root, format_version);
    root.allow_only({"version", "scenario", "schedule", "verdict"});
    if (root.find("verdict") == nullptr)
      root.refuse("the replay was cut short: it does not end with 'verdict'");
    Replay replay(std::move(root), path);
    if (replay.verdict() != Verdict::deadlock && replay.verdict() != Verdict::error)
      replay.root_.require("verdict").refuse("a replay ends in a deadlock or an error");
    std::ignore = replay.scenario();
    return replay;
  });
}

std::string Replay::document() const {
  auto document = write_yaml(root_);
  if (document.size() > limits::file_bytes)
    throw InputError("the replay would be over the size limit of " + show_size(limits::file_bytes));
  return document;
}

Verdict Replay::verdict() const {
  return Values().choice<Verdict>(root_.require("verdict"));
}

Scenario Replay::scenario() const {
  Scenario scenario = make_scenario(root_.require("scenario"), file_);
  scenario.reference.clear();
  return scenario;
}

void Replay::match(Scenario& scenario) const {
  const Node& made_for = root_.require("scenario");
  if (const Node* variables = made_for.find("env")) {
    for (const Node& variable : variables->children) {
      if (scenario.root.child("env").find(variable.key) == nullptr)
        scenario.set_variable(variable.key, variable.scalar);
    }
  }
  reading(file_, [&] {
    for (const auto* key : {"threads", "streams", "buffers", "flags", "events", "params", "env"}) {
      if (const auto found = difference(made_for.find(key), scenario.root.find(key), key))
        throw InputError(
            text("the replay was made for another scenario: {} in this run of {}", *found, scenario.name));
    }
  });
}

std::vector<Cue> Replay::cues_for(const Plan& plan) const {
  const auto steps = steps_by_thread(plan);
  std::map<std::string_view, Index> threads;
  for (const Plan::Thread& thread : plan.threads) threads.emplace(thread.name, threads.size());
  Words keys = words_of(enum_names<Cue::Event>);
  keys.insert(keys.end(), {"thread", "step", "times", "grid-ended"});
  const auto read_cue = [&](const Node& item) {
    item.allow_only(keys);
    const Node& thread = item.require("thread");
    if (!threads.contains(thread.word())) thread.refuse(unknown("thread", thread.word(), keys_of(threads)));
    const auto& own = steps[threads.at(thread.word())];
    const Op& op = plan.ops[own[Values().count(item.require("step"), own.size()) - 1]];
    const auto is_event = [](const Node& entry) { return from_name<Cue::Event>(entry.key).has_value(); };
    if (std::ranges::count_if(item.children, is_event) != 1)
      item.refuse("each item has one of: " + join(enum_names<Cue::Event>, ", "));
    const Node& event = *std::ranges::find_if(item.children, is_event);
    if (event.word() != op.label)
      event.refuse(text("that step is '{}' in the scenario, not '{}'", op.label, event.word()));
    const Cue cue{from_name<Cue::Event>(event.key).value_or(Cue::Event::runs), op.id,
                  Values().count_in(item, "times", limits::executions)};
    if (!can_happen_to(cue.event, op, plan)) event.refuse(text("this cannot happen to '{}'", op.label));
    return cue.event != Cue::Event::wave_ends
               ? cue
               : Cue{cue.event, op.id, cue.times, Values().count(item.require("grid-ended"), limits::grid)};
  };
  return reading(file_, [&] {
    std::vector<Cue> cues;
    for (const Node& item : root_.require("schedule").items()) cues.push_back(read_cue(item));
    return cues;
  });
}

}  // namespace streamjam
