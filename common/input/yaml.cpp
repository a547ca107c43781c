#include "common/input/yaml.hpp"

#include <yaml-cpp/emitter.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include <algorithm>
#include <map>
#include <optional>
#include <sstream>

#include "common/base/limits.hpp"
#include "common/input/as_saved.hpp"
#include "common/input/text_file.hpp"
#include "common/text/format.hpp"
#include "common/text/units.hpp"

namespace streamjam {
namespace {

Position position_of(const YAML::Mark& mark) {
  return {mark.line + 1, mark.column + 1};
}

/// Inside `{ }` or `[ ]`, a bracket ends an unquoted value, so `lane[1]` and `${n}us` do not parse. If that
/// is why the parser stopped at `at`, returns the whole value. Otherwise returns nothing.
std::string_view word_to_quote(std::string_view document, Position at) {
  std::size_t line_start = 0;
  for (int line = 1; line < at.line; ++line) line_start = document.find('\n', line_start) + 1;
  const std::size_t bracket = line_start + static_cast<std::size_t>(std::max(at.column - 1, 0));
  if (bracket == 0 || bracket >= document.size() || (document[bracket] != '[' && document[bracket] != '{'))
    return {};
  const std::size_t begin = document.find_last_of(" \t\n,[]{}\"'", bracket - 1) + 1;
  if (begin == bracket) return {};
  std::size_t end = bracket;
  for (int depth = 0; end < document.size() && end - begin < limits::name_bytes; ++end) {
    const char letter = document[end];
    if (letter == '[' || letter == '{') ++depth;
    if (letter == ']' || letter == '}') --depth;
    if (depth < 0 || std::string_view(" \t\r\n,:").find(letter) != std::string_view::npos) break;
  }
  return document.substr(begin, end - begin);
}

/// Builds a Node from the parser's events. yaml-cpp's own tree accepts duplicate keys and alias bombs.
class TreeBuilder : public YAML::EventHandler {
 public:
  Node root;

  void OnDocumentStart(const YAML::Mark& /*mark*/) override {}
  void OnDocumentEnd() override {}
  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    add_leaf({.position = position_of(mark)}, anchor);
  }
  void OnScalar(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                const std::string& value) override {
    add_leaf({.kind = Node::Kind::scalar, .scalar = in_utf8(value), .position = position_of(mark)}, anchor);
  }
  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const auto found = anchors_.find(anchor);
    if (found == anchors_.end())
      throw InputError(position_of(mark), "this alias stands inside its own anchor");
    count_toward_limits(found->second, open_.size(), position_of(mark));
    add(found->second, YAML::NullAnchor);
  }
  void OnSequenceStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value /*style*/) override {
    open({.kind = Node::Kind::list, .position = position_of(mark)}, anchor);
  }
  void OnMapStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value /*style*/) override {
    open({.kind = Node::Kind::map, .position = position_of(mark)}, anchor);
  }
  void OnSequenceEnd() override { close(); }
  void OnMapEnd() override { close(); }

 private:
  struct Open {
    Node node;
    YAML::anchor_t anchor = YAML::NullAnchor;
    std::optional<Node> key;
    std::map<std::string, int> key_lines;
  };

  void count_toward_limits(const Node& node, std::size_t depth, Position at) {
    bytes_ += node.scalar.size() + node.key.size();
    if (depth > limits::nesting) {
      throw InputError(at, text("nested deeper than the limit of {} levels", limits::nesting));
    }
    if (++values_ > limits::expanded_values || bytes_ > limits::expanded_bytes) {
      throw InputError(at, text("with its aliases expanded, the file is over the limit of {} values or {}",
                                limits::expanded_values, show_size(limits::expanded_bytes)));
    }
    for (const Node& child : node.children) count_toward_limits(child, depth + 1, at);
  }

  void add_leaf(Node leaf, YAML::anchor_t anchor) {
    count_toward_limits(leaf, open_.size(), leaf.position);
    add(std::move(leaf), anchor);
  }

  void open(Node node, YAML::anchor_t anchor) {
    count_toward_limits(node, open_.size(), node.position);
    open_.push_back({.node = std::move(node), .anchor = anchor});
  }

  void close() {
    Open closed = std::move(open_.back());
    open_.pop_back();
    if (const Node* merge = closed.node.find("<<")) {
      const auto sources = merge->kind == Node::Kind::list ? merge->children : std::vector<Node>{*merge};
      closed.node.erase("<<");
      for (const Node& source : sources) {
        for (const Node& entry : source.entries()) {
          if (closed.key_lines.emplace(entry.key, 0).second) closed.node.children.push_back(entry);
        }
      }
    }
    add(std::move(closed.node), closed.anchor);
  }

  void add(Node node, YAML::anchor_t anchor) {
    if (anchor != YAML::NullAnchor) anchors_[anchor] = node;
    if (open_.empty()) {
      if (node.kind == Node::Kind::null) return;
      if (root.kind != Node::Kind::null)
        node.refuse("a second YAML document starts here; keep one in a file");
      root = std::move(node);
      return;
    }
    Open& parent = open_.back();
    if (parent.node.kind == Node::Kind::map && !parent.key) {
      if (node.scalar.empty()) node.refuse("a key must be a plain word");
      const auto [first, is_new] = parent.key_lines.emplace(node.scalar, node.position.line);
      if (!is_new)
        node.refuse(text("duplicate key '{}', first given on line {}", node.scalar, first->second));
      parent.key = std::move(node);
      return;
    }
    if (parent.key) {
      node.key = std::move(parent.key->scalar);
      node.key_position = parent.key->position;
      parent.key.reset();
    }
    parent.node.children.push_back(std::move(node));
  }

  std::vector<Open> open_;
  std::map<YAML::anchor_t, Node> anchors_;
  std::uint64_t values_ = 0;
  std::uint64_t bytes_ = 0;
};

/// Roughly how many characters the node would take on one line. A list of steps always counts as too wide.
std::size_t width_of(const Node& node) {
  constexpr std::size_t punctuation = 4;
  std::size_t width =
      node.key.size() + node.scalar.size() + punctuation + (node.key == "steps" ? limits::file_bytes : 0);
  for (const Node& child : node.children) width += width_of(child);
  return width;
}

void emit(YAML::Emitter& out, const std::string& word) {
  const bool is_plain =
      !word.empty() && (word.front() != '-' || (word.size() > 1 && std::isdigit(word[1]) != 0)) &&
      word.front() != '.' && word.front() != ' ' && word.back() != ' ' &&
      std::ranges::all_of(word, [](unsigned char letter) {
        return std::isalnum(letter) != 0 ||
               std::string_view("_$.- ").find(static_cast<char>(letter)) != std::string_view::npos;
      });
  out << (is_plain ? YAML::Auto : YAML::DoubleQuoted) << word;
}

void emit(YAML::Emitter& out, const Node& node, bool is_root) {
  constexpr std::size_t longest_line = 110;
  const auto style =
      node.children.empty() || (!is_root && width_of(node) <= longest_line) ? YAML::Flow : YAML::Block;
  switch (node.kind) {
    case Node::Kind::null: out << YAML::Null; break;
    case Node::Kind::scalar: emit(out, node.scalar); break;
    case Node::Kind::list:
      out << style << YAML::BeginSeq;
      for (const Node& item : node.children) emit(out, item, false);
      out << YAML::EndSeq;
      break;
    case Node::Kind::map:
      out << style << YAML::BeginMap;
      for (const Node& entry : node.children) {
        emit(out, entry.key);
        emit(out, entry, false);
      }
      out << YAML::EndMap;
      break;
  }
}

}  // namespace

Node parse_yaml(const std::string& document) {
  const auto plain = with_plain_layout(document);
  std::istringstream stream(plain);
  TreeBuilder builder;
  try {
    YAML::Parser parser(stream);
    // Not a loop: after some stray characters the parser yields empty documents for ever.
    if (parser.HandleNextDocument(builder)) parser.HandleNextDocument(builder);
  } catch (const YAML::Exception& error) {
    const Position at = position_of(error.mark);
    const auto to_quote = word_to_quote(plain, at);
    const auto hint =
        to_quote.empty()
            ? std::string(hint_for(plain))
            : text(" (YAML needs quotes around a value with brackets here: write \"{}\")", to_quote);
    throw InputError(at, text("not valid YAML: {}{}", error.msg, hint));
  }
  return std::move(builder.root);
}

Node read_yaml_file(const std::string& path) {
  return reading(path, [&] { return parse_yaml(read_input_file(path)); });
}

std::string write_yaml(const Node& root) {
  YAML::Emitter out;
  emit(out, root, true);
  return out.c_str() + std::string("\n");
}

}  // namespace streamjam
