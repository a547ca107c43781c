// Usage: streamjam_record_trace FILE COMMAND...
// Runs a command that hangs, on a GPU, and writes what its trace then shows: a file for
// tests/watch/traces.

#include <algorithm>
#include <filesystem>
#include <iostream>

#include "common/output/write_file.hpp"
#include "host/watch/watch.hpp"
#include "tests/watch/trace_json.hpp"

int main(int count, char** arguments) try {
  using namespace streamjam;
  if (count < 3) return 2;
  // A trace holds no look at the GPU, and this variable keeps `watch` from taking a dump.
  setenv("CUDA_COREDUMP_FILE", "/dev/null", 1);  // NOLINT(concurrency-mt-unsafe): there is one thread.
  const auto save = [&](watched::Observation observation, const ProcessReport& report) {
    const auto drop_folder = [](auto& place) { place.file = std::filesystem::path(place.file).filename(); };
    for (auto& [site, location] : observation.locations) {
      drop_folder(location);
      std::ranges::for_each(location.stack, drop_folder);
    }
    for (auto& [number, function] : observation.host_functions) drop_folder(function);
    const nlohmann::json trace{
        {"gpu", report.gpu}, {"env", report.environment}, {"observation", observation}};
    write_file(arguments[1], trace.dump() + "\n");
  };
  const Watched all =
      watch_program({.command = {arguments + 2, arguments + count},
                     .profile = load_profile(std::string(default_profile)),
                     .timeout = std::chrono::seconds(1),
                     .kills = true,
                     .debugger = "none"},
                    {.on_news = [](const auto&...) {},
                     .on_pause = [](const auto&) {},
                     .on_state = [](const auto&) {},
                     .on_notice = [](const std::string& message) { std::cerr << message << '\n'; },
                     .on_calls = save});
  return all.was_killed ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
