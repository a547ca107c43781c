#include "host/cli/flags.hpp"

#include "common/text/format.hpp"

namespace streamjam {

CLI::Option* add_flag_value(CLI::App& app, const std::string& flag, const std::string& type,
                            const std::string& help, const std::function<void(const Node&)>& read) {
  const auto read_each = [=](const std::vector<std::string>& words) {
    for (const auto& word : words) read({.kind = Node::Kind::scalar, .scalar = word, .key = flag});
  };
  return app.add_option_function<std::vector<std::string>>(flag, read_each, help)
      ->type_name(type)
      ->expected(1)
      ->allow_extra_args(false)
      ->take_all();
}

std::pair<std::string, std::string> split_assignment(const Node& node) {
  const auto equals = node.scalar.find('=');
  if (equals == std::string::npos) node.refuse(text("'{}' is not NAME=VALUE", node.scalar));
  return {node.scalar.substr(0, equals), node.scalar.substr(equals + 1)};
}

Duration positive_time(const Node& node) {
  const Duration time = Values().time(node);
  if (time == Duration::zero()) node.refuse("must be more than 0");
  return time;
}

void add_format(CLI::App& app, Format& format) {
  add_flag_value(app, "--format", "text|json", "How to write the result (default: text)",
                 [&](const Node& node) { format = Values().choice<Format>(node); });
}

}  // namespace streamjam
