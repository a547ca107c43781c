#pragma once

#include <cstdint>

#include "common/input/node.hpp"
#include "common/text/enum_names.hpp"

namespace streamjam {

enum class Verb : std::uint8_t {
  launch,
  copy,
  call,
  alloc,
  free,
  record,
  wait_event,
  sync,
  wait_value,
  write_value,
  callback,
  graph,
  create_stream,
  destroy_stream,
  lock,
  unlock,
  set,
  await,
  barrier,
  sleep,
  spin,
  await_blocked,
  repeat,
  each,
  invoke,
};

/// Decides where a step may stand: a callback makes no CUDA call, and a graph holds what it can capture.
enum class Role : std::uint8_t { capturable, cuda_call, cuda_stream_only, host, loop };

struct VerbEntry {
  Verb verb;
  std::string_view name;
  Role role;
  Words options;
};

/// The one table of verbs. It drives the checks of each step, and their "did you mean".
const std::vector<VerbEntry>& verb_table();

/// A step: a mapping with one verb and that verb's options.
struct Step {
  const VerbEntry& entry;
  const Node& node;
  /// What follows the verb.
  const Node& value;

  [[nodiscard]] const Node* option(std::string_view key) const { return node.find(key); }
  /// The list of steps inside a loop, a callback or a graph, or that describes a function; or nullptr.
  [[nodiscard]] const Node* body() const;
};

/// Throws InputError unless `node` is a step.
Step read_step(const Node& node);

/// The items of a list of steps. Throws InputError if there are none.
const std::vector<Node>& steps_in(const Node& list);

}  // namespace streamjam
