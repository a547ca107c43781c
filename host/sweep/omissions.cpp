#include "host/sweep/omissions.hpp"

#include <algorithm>

#include "common/scenario/verbs.hpp"

namespace streamjam {
namespace {

/// Whether other steps could depend on this one, or on any inside it.
bool signals_or_waits(const Node& node) {
  const Step step = read_step(node);
  if (const Node* body = step.body()) return std::ranges::any_of(body->children, signals_or_waits);
  const Verb verb = step.entry.verb;
  if (verb == Verb::copy) return step.option("sets") != nullptr;
  return verb != Verb::sleep && verb != Verb::spin && verb != Verb::lock && verb != Verb::unlock;
}

struct Eraser {
  Verb verb;
  bool has_erased = false;
  bool was_needed = false;

  /// A loop or a graph that is left empty goes too.
  void erase_in(Node& steps) {
    std::vector<Node> kept;
    for (Node& node : steps.children) {
      const Step step = read_step(node);
      if (step.entry.verb == verb) {
        has_erased = true;
        was_needed |= signals_or_waits(node);
        continue;
      }
      if (step.entry.role == Role::loop || step.entry.verb == Verb::graph) {
        Node& body = *node.find(step.body()->key);
        erase_in(body);
        if (body.children.empty()) continue;
      }
      kept.push_back(std::move(node));
    }
    steps.children = std::move(kept);
  }
};

}  // namespace

std::optional<Scenario> scenario_without(Scenario scenario, Omitted omitted) {
  Eraser eraser{omitted == Omitted::copies ? Verb::copy : Verb::callback};
  auto& threads = scenario.root.child("threads").children;
  for (Node& thread : threads) eraser.erase_in(thread.child("steps"));
  std::erase_if(threads, [](const Node& thread) { return thread.require("steps").children.empty(); });
  return eraser.has_erased && !eraser.was_needed ? std::optional(std::move(scenario)) : std::nullopt;
}

}  // namespace streamjam
