#include "common/input/yaml.hpp"

#include "host/library/internals.hpp"

namespace streamjam {
inline namespace v1 {
namespace {

/// Gives the line to each part that has none.
void place_on(int line, Node& node) {
  if (node.position.line != 0) return;
  node.position = node.key_position = {line, 1};
  for (Node& child : node.children) place_on(line, child);
}

void put(Node& map, const std::string& key, Node value) {
  value.key = key;
  map.child(key) = std::move(value);
}

Node map_of(const Keys& keys) {
  Node map{.kind = Node::Kind::map};
  for (const auto& [key, value] : keys) put(map, key, Internals::of(value));
  return map;
}

Scenario& put_in(Scenario& scenario, std::string_view section, const std::string& key, Node value) {
  inner::Scenario& edited = Internals::to_edit(scenario);
  put(edited.root.child(section), key, std::move(value));
  return scenario;
}

inner::Scenario from_root(Node root, const std::string& name, const std::string& file) {
  return with_public_errors([&] {
    if (root.kind == Node::Kind::map && root.find("name") == nullptr) root.set("name", name);
    inner::Scenario scenario = make_scenario(std::move(root), file);
    scenario.reference.clear();
    return scenario;
  });
}

}  // namespace

Value::Value(std::string word)
    : content_(std::make_shared<Content>(Node{.kind = Node::Kind::scalar, .scalar = std::move(word)})) {}

Value::Value(const char* word) : Value(std::string(word)) {}

Value::Value(const std::vector<std::string>& words) {
  Node list{.kind = Node::Kind::list};
  for (const std::string& word : words) list.children.push_back(Node::of(word));
  content_ = std::make_shared<Content>(std::move(list));
}

Value::Value(const Steps& steps) {
  Node list{.kind = Node::Kind::list};
  for (const Step& step : steps) list.children.push_back(Internals::of(step));
  content_ = std::make_shared<Content>(std::move(list));
}

Step::Step(const std::string& verb, Value subject, Keys options, int line)
    : keys_(std::move(options)), line_(line) {
  keys_.emplace(keys_.begin(), verb, std::move(subject));
}

Node Internals::of(const Step& step) {
  Node node = map_of(step.keys_);
  place_on(step.line_, node);
  return node;
}

inner::Scenario& Internals::to_edit(Scenario& scenario) {
  if (scenario.content_.use_count() > 1)
    scenario.content_ = std::make_shared<Scenario::Content>(*scenario.content_);
  // No file holds it now, so no command can name it.
  scenario.content_->scenario.reference.clear();
  return scenario.content_->scenario;
}

Scenario::Scenario(const std::string& name, const char* file)
    : content_(std::make_shared<Content>(from_root({.kind = Node::Kind::map}, name, file))) {}

Scenario Scenario::load(const std::string& path_or_name) {
  return Scenario(std::make_shared<Content>(with_public_errors([&] { return load_scenario(path_or_name); })));
}

Scenario Scenario::parse(const std::string& yaml, const std::string& name) {
  Node root = with_public_errors([&] { return reading(name, [&] { return parse_yaml(yaml); }); });
  return Scenario(std::make_shared<Content>(from_root(std::move(root), name, name)));
}

Scenario& Scenario::param(const std::string& name, const Value& value) {
  return put_in(*this, "params", name, Internals::of(value));
}

Scenario& Scenario::env(const std::string& variable, const Value& value) {
  return put_in(*this, "env", variable, Internals::of(value));
}

Scenario& Scenario::stream(const std::string& name, const Keys& keys) {
  return put_in(*this, "streams", name, map_of(keys));
}

Scenario& Scenario::buffer(const std::string& name, const Keys& keys) {
  return put_in(*this, "buffers", name, map_of(keys));
}

Scenario& Scenario::thread(const std::string& name, const Steps& steps, const Keys& keys) {
  Node definition = map_of(keys);
  put(definition, "steps", Internals::of(Value(steps)));
  return put_in(*this, "threads", name, std::move(definition));
}

Scenario& Scenario::set(const std::string& key, const Value& value) {
  inner::Scenario changed = content_->scenario;
  put(changed.root, key, Internals::of(value));
  content_ = std::make_shared<Content>(from_root(std::move(changed.root), changed.name, changed.file));
  return *this;
}

std::string Scenario::yaml() const {
  return write_yaml(content_->scenario.root);
}

}  // namespace v1
}  // namespace streamjam
