#include "host/cli/command_files.hpp"

#include "common/input/yaml.hpp"
#include "common/output/write_file.hpp"
#include "common/text/format.hpp"
#include "host/cli/commands.hpp"
#include "host/cli/file_kinds.hpp"
#include "host/process/start_process.hpp"

namespace streamjam {
namespace {

void refuse_if(bool is_refused, const std::string& path, std::string_view what_it_is) {
  if (is_refused)
    throw InputError(text("cannot write '{}': it is {}; was the flag's FILE left out?", path, what_it_is));
}

void refuse_yaml_input(const std::string& path) {
  refuse_if(is_a_yaml_input(path), path, "a scenario, a profile or a replay");
}

}  // namespace

void CommandFiles::add_scenario(const std::string& file, const std::optional<Scenario>& loaded) {
  inputs.push_back(file);
  // Whatever is wrong with the file is reported when it is run.
  refusal_of([&] {
    if (loaded) {
      inputs.push_back(loaded->profile());
    } else if (std::error_code ignored; std::filesystem::is_regular_file(file, ignored)) {
      Scenario refused{.file = file};
      refused.root = read_yaml_file(file);
      inputs.push_back(refused.profile());
    }
  });
}

void CommandFiles::add_program(const std::vector<std::string>& words) {
  if (!words.empty()) std::ranges::move(paths_for_program(words.front()), std::back_inserter(inputs));
  inputs.emplace_back("/dev/stdin");
  // A word may be as in --input=FILE.
  for (const auto& word : words) inputs.insert(inputs.end(), {word, word.substr(word.find('=') + 1)});
}

OverwriteGuard CommandFiles::prepare() const {
  OverwriteGuard guard;
  guard.add_input("/proc/self/exe");
  for (const auto& path : inputs) {
    // A word that names no file may be a built-in scenario or profile, or any argument of a watched program.
    if (std::error_code ignored; std::filesystem::exists(path, ignored)) guard.add_input(path);
  }
  std::vector<std::string> problems;
  const auto add_output = [&](const std::string& path, const std::function<void()>& prepare_file) {
    if (path.empty()) return;
    const auto refusal = refusal_of([&] {
      guard.add_output(path);
      refuse_if(is_a_program(path), path, "a program");
      prepare_file();
    });
    if (refusal) problems.push_back(refusal->message);
  };
  add_output(log, [&] {
    refuse_yaml_input(log);
    // Other outputs may go in the log's folder. If it cannot be made, opening the log says so.
    std::error_code ignored;
    std::filesystem::create_directories(target_of(log).parent_path(), ignored);
  });
  for (const auto& path : saved) add_output(path, [&] { check_writable(path); });
  for (const auto& path : reports) {
    add_output(path, [&] {
      refuse_yaml_input(path);
      if (is_a_report(path)) empty_file(path);
      check_writable(path);
    });
  }
  if (!problems.empty()) throw InputError(join(problems, "; "));
  return guard;
}

}  // namespace streamjam
