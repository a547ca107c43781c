#include "host/steer/saved_holds.hpp"

#include <limits>

#include "common/input/values.hpp"
#include "common/input/yaml.hpp"
#include "common/text/format.hpp"
#include "common/text/units.hpp"
#include "common/watch/steering.hpp"

namespace streamjam::steer {
namespace {

constexpr std::int64_t format_version = 1;
constexpr std::size_t most_lines = 1000;

/// A name is taken as it stands, since it may have a `$`, or be empty.
std::string text_in(const Node& map, std::string_view key) {
  const Node* node = map.find(key);
  return node == nullptr || node->kind == Node::Kind::null ? "" : node->word();
}

int read_line(const Node& node) {
  constexpr int last_line = 100'000'000;
  return static_cast<int>(Values().integer(node, 0, last_line));
}

Hold::Point read_point(const Node& node) {
  node.allow_only({"who", "call", "within", "locks-held", "lines-alike", "stack"});
  Hold::Point point{{node.require("call").word(), text_in(node, "within")}, text_in(node, "who")};
  if (point.who.empty()) point.who = "a thread";
  if (const Node* locks = node.find("locks-held"))
    point.least_locks =
        static_cast<std::uint32_t>(Values().integer(*locks, 0, std::numeric_limits<int>::max()));
  auto& lines = point.lines_alike.emplace();
  if (const Node* alike = node.find("lines-alike")) {
    if (alike->items().size() > most_lines) alike->refuse(text("has over {} lines", most_lines));
    for (const Node& line : alike->items()) lines.insert(read_line(line));
  }
  const Node* stack = node.find("stack");
  if (stack == nullptr) return point;
  if (stack->items().size() > Place::most_frames)
    stack->refuse(text("has over {} frames", Place::most_frames));
  for (const Node& frame : stack->items()) {
    frame.allow_only({"function", "file", "line"});
    point.place.frames.push_back(
        {text_in(frame, "function"), text_in(frame, "file"), read_line(frame.require("line"))});
  }
  return point;
}

void write_point(const Hold::Point& point, Node& node) {
  node.set("who", point.who);
  node.set("call", point.place.call);
  if (!point.place.within.empty()) node.set("within", point.place.within);
  if (point.least_locks > 0) node.set("locks-held", std::to_string(point.least_locks));
  if (point.lines_alike && point.lines_alike->size() > 1 && point.lines_alike->size() <= most_lines) {
    Node& alike = node.child("lines-alike");
    alike.kind = Node::Kind::list;
    for (const int line : *point.lines_alike) alike.children.push_back(Node::of(std::to_string(line)));
  }
  Node& stack = node.child("stack");
  stack.kind = Node::Kind::list;
  for (const auto& [function, file, line] : point.place.frames) {
    Node& frame = stack.children.emplace_back();
    frame.set("function", function);
    frame.set("file", file);
    frame.set("line", std::to_string(line));
  }
}

Hold read_hold(const Node& node) {
  node.allow_only({"at", "what-starts-at", "occurrence", "until-reached", "until-begun", "at-most"});
  const auto one_of = [&](const char* one, const char* other) {
    if (node.find(one) != nullptr && node.find(other) != nullptr)
      node.refuse(text("a hold cannot have both '{}' and '{}'", one, other));
    return node.find(other) != nullptr ? node.find(other) : node.find(one);
  };
  const Node* at = one_of("at", "what-starts-at");
  const Node* until = one_of("until-reached", "until-begun");
  Hold hold{.at = read_point(at != nullptr ? *at : node.require("at")),
            .skips = Values().count_in(node, "occurrence", std::numeric_limits<std::int64_t>::max()) - 1,
            .bound = Values().time(node.require("at-most")),
            .lingers = node.find("until-begun") != nullptr,
            .holds_what_starts = node.find("what-starts-at") != nullptr};
  if (until != nullptr) hold.until = read_point(*until);
  if (hold.bound > Hold::longest || hold.bound == Duration::zero())
    node.require("at-most").refuse("must be more than 0, and at most " + show_time(Hold::longest));
  return hold;
}

}  // namespace

SavedHolds SavedHolds::load(const std::string& path) {
  return reading(path, [&] {
    const Node root = read_yaml_file(path);
    if (root.find("schedule") != nullptr)
      throw InputError({1, 1}, "this is the replay of a scenario, so it takes no command");
    if (root.find("holds") == nullptr)
      throw InputError({1, 1},
                       "this is not a program's replay: it has no 'holds'; 'run --save-replay' writes one");
    check_version(root, format_version);
    root.allow_only({"version", "env", "holds", "verdict"});
    if (root.find("verdict") == nullptr)
      root.refuse("the replay was cut short: it does not end with 'verdict'");
    SavedHolds saved{.verdict = Values().choice<Verdict>(root.require("verdict"))};
    const Node& holds = root.require("holds");
    if (holds.items().size() > watched::Steering::most_holds)
      holds.refuse(text("has over {} holds", watched::Steering::most_holds));
    for (const Node& hold : holds.items()) saved.holds.push_back(read_hold(hold));
    if (const Node* variables = root.find("env")) {
      for (const Node& entry : variables->entries())
        saved.environment[entry.key] = checked_variable(entry.key, entry.word(), entry.position);
    }
    return saved;
  });
}

std::string SavedHolds::document() const {
  Node root;
  root.set("version", std::to_string(format_version));
  for (const auto& [name, value] : environment) root.child("env").set(name, value);
  Node& list = root.child("holds");
  list.kind = Node::Kind::list;
  for (const Hold& hold : holds) {
    Node& node = list.children.emplace_back();
    write_point(hold.at, node.child(hold.holds_what_starts ? "what-starts-at" : "at"));
    node.set("occurrence", std::to_string(hold.skips + 1));
    if (hold.until) write_point(*hold.until, node.child(hold.lingers ? "until-begun" : "until-reached"));
    node.set("at-most", text("{}ms", std::chrono::ceil<std::chrono::milliseconds>(hold.bound).count()));
  }
  // The verdict comes last, so that load() can detect a truncated file by its absence.
  root.set("verdict", name_of(verdict));
  return write_yaml(root);
}

}  // namespace streamjam::steer
