#include <algorithm>
#include <random>

#include "common/input/yaml.hpp"
#include "common/scenario/verbs.hpp"
#include "tests/fuzz/readers.hpp"

// libFuzzer's entry points, for the reader that STREAMJAM_READER names.

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" std::size_t LLVMFuzzerMutate(char* data, std::size_t size, std::size_t capacity);

namespace streamjam::testing {
namespace {

using Random = std::minstd_rand;

template <typename Range>
auto& any_of(Range& range, Random& random) {
  return range[random() % range.size()];
}

void list_nodes(Node& node, std::vector<Node*>& nodes) {
  nodes.push_back(&node);
  for (Node& child : node.children) list_nodes(child, nodes);
}

void mutate_word(std::string& word) {
  const auto size = word.size();
  word.resize(size + 16);
  word.resize(LLVMFuzzerMutate(word.data(), size, word.size()));
}

/// Most changes to bytes are refused by the YAML parser, and never reach the reader behind it.
void mutate_tree(Node& root, Random& random) {
  static const Words edge_values{"0",    "1",     "-1", "2",     "32",   "1024",  "4096", "1e9",   "9e15",
                                 "1GiB", "24min", "$i", "$next", "$sms", "x[$i]", "true", "false", "legacy"};
  std::vector<Node*> nodes;
  list_nodes(root, nodes);
  Node& node = *any_of(nodes, random);
  Node other = *any_of(nodes, random);
  const VerbEntry& verb = any_of(verb_table(), random);
  switch (random() % 8) {
    case 0: mutate_word(node.scalar); break;
    case 1: mutate_word(node.key); break;
    case 2: node.scalar = any_of(edge_values, random); break;
    case 3: node.key = verb.name; break;
    case 4: node.set(verb.options.empty() ? "count" : any_of(verb.options, random), other.scalar); break;
    case 5: node.children.push_back(std::move(other)); break;
    case 6:
      if (!node.children.empty())
        node.children.erase(node.children.begin() + (&any_of(node.children, random) - node.children.data()));
      break;
    default: other.key = node.key; node = std::move(other);
  }
}

}  // namespace
}  // namespace streamjam::testing

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" std::size_t LLVMFuzzerCustomMutator(char* data, std::size_t size, std::size_t capacity,
                                               unsigned seed) {
  using namespace streamjam;
  testing::Random random(seed);
  constexpr std::string_view reader = STREAMJAM_READER;
  if (reader == "debugger" || reader == "dump" || random() % 4 == 0)
    return LLVMFuzzerMutate(data, size, capacity);
  try {
    Node root = parse_yaml({data, size});
    testing::mutate_tree(root, random);
    return write_yaml(root).copy(data, capacity);
  } catch (const InputError&) {
    return LLVMFuzzerMutate(data, size, capacity);
  }
}

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  streamjam::testing::is_accepted(STREAMJAM_READER, {data, size});
  return 0;
}
