// Usage: streamjam_record_dependencies FILE COMMAND...
// Runs a command that passes, on a GPU, and writes what prediction reads of it: a file for
// tests/watch/dependencies.

#include <iostream>

#include "common/output/write_file.hpp"
#include "host/analysis/predict/predict.hpp"
#include "host/watch/watch.hpp"
#include "tests/watch/dependencies_json.hpp"

int main(int count, char** arguments) try {
  using namespace streamjam;
  if (count < 3) return 2;
  const auto save = [&](watched::History& /*history*/, watched::Observer& observer,
                        const ProcessReport& report) {
    const nlohmann::json stored{{"gpu", report.gpu},
                                {"dependencies", watched::gather_dependencies(observer)}};
    if (!report.gpu.empty()) write_file(arguments[1], stored.dump() + "\n");
  };
  const Watched all =
      watch_program({.command = {arguments + 2, arguments + count},
                     .profile = load_profile(std::string(default_profile)),
                     .kills = true},
                    {.on_news = [](const auto&...) {},
                     .on_pause = [](const auto&) {},
                     .on_state = [](const auto&) {},
                     .on_notice = [](const std::string& message) { std::cerr << message << '\n'; },
                     .on_history = save});
  return all.status == 0 ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
