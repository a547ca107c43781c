#include "host/cli/file_kinds.hpp"

#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>

#include "common/input/yaml.hpp"
#include "common/scenario/scenario.hpp"
#include "host/cli/commands.hpp"
#include "host/process/start_process.hpp"

namespace streamjam {
namespace {

/// Empty unless the file is a regular one. Reading a pipe or a terminal could block, and would take its data.
std::string beginning_of(const std::string& path) {
  if (std::error_code ignored; !std::filesystem::is_regular_file(path, ignored)) return {};
  std::string beginning(64, '\0');
  std::ifstream file(path, std::ios::binary);
  file.read(beginning.data(), std::ssize(beginning));
  beginning.resize(static_cast<std::size_t>(file.gcount()));
  return beginning;
}

bool begins_with_any(const std::string& path, const Words& starts) {
  const std::string beginning = beginning_of(path);
  return std::ranges::any_of(starts, [&](std::string_view start) { return beginning.starts_with(start); });
}

}  // namespace

bool is_a_report(const std::string& path) {
  return begins_with_any(
      path, {"<!DOCTYPE html>", "<?xml", R"({"traceEvents")", "{\n  \"schema\"", "scenario,", "streamjam: "});
}

bool is_a_program(const std::string& path) {
  return begins_with_any(path, {"\177ELF", "#!"});
}

bool names_a_command(const std::string& word) {
  std::error_code ignored;
  if (has_yaml_name(word) || std::filesystem::is_directory(word, ignored)) return false;
  const auto is_executable = [&](const std::string& path) {
    return std::filesystem::is_regular_file(path, ignored) && access(path.c_str(), X_OK) == 0;
  };
  if (is_a_program(word) || word.ends_with(".py")) return !is_a_yaml_input(word);
  // No built-in scenario has a folder in its name, so this is most likely a program that was never built.
  if (word.find('/') != std::string::npos && !std::filesystem::exists(word, ignored)) return true;
  return std::ranges::any_of(paths_for_program(word), is_executable) &&
         refusal_of([&] { load_scenario(word); }).has_value();
}

bool is_a_yaml_input(const std::string& path) {
  if (beginning_of(path).empty() || is_a_report(path)) return false;
  if (has_yaml_name(path)) return true;
  Node root;
  refusal_of([&] { root = read_yaml_file(path); });
  return std::ranges::any_of(Words{"threads", "base", "calls", "schedule", "holds"},
                             [&](std::string_view key) { return root.find(key) != nullptr; });
}

}  // namespace streamjam
