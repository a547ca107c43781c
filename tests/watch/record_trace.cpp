// Usage: streamjam_record_trace FILE COMMAND...
// Runs a command on a GPU, and writes its history and what its trace shows when it hangs or ends: a file for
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
  const auto save = [&](watched::Observation observation, const watched::History& history,
                        watched::Observer& observer, const ProcessReport& report) {
    if (observation.streams.empty()) return;
    for (const watched::Event& event : history.events) {
      // A record needs the line, and not the stack.
      const watched::Location& at = observer.locate(event.site);
      observation.locations.try_emplace(event.site,
                                        watched::Location{at.call, at.file, at.line, at.function});
      if (event.call.kernel != watched::no_id)
        observation.kernels.try_emplace(event.call.kernel, observer.reader.name_of_kernel(event.call.kernel));
      if (auto name = observer.name_of_variable(event.object); !name.empty())
        observation.variables[event.object] = name;
    }
    const auto drop_folder = [](auto& place) { place.file = std::filesystem::path(place.file).filename(); };
    for (auto& [site, location] : observation.locations) {
      drop_folder(location);
      std::ranges::for_each(location.stack, drop_folder);
    }
    for (auto& [number, function] : observation.host_functions) drop_folder(function);
    const nlohmann::json trace{{"gpu", report.gpu},
                               {"env", report.environment},
                               {"observation", observation},
                               {"history", history.events}};
    write_file(arguments[1], trace.dump() + "\n");
  };
  const Watched all =
      watch_program({.command = {arguments + 2, arguments + count},
                     .profile = load_profile(std::string(default_profile)),
                     .timeout = std::chrono::seconds(1),
                     .kills = true,
                     .debugger = "none",
                     .history = watched::HistoryDetail::all},
                    {.on_news = [](const auto&...) {},
                     .on_pause = [](const auto&) {},
                     .on_state = [](const auto&) {},
                     .on_notice = [](const std::string& message) { std::cerr << message << '\n'; },
                     .on_calls = save});
  return all.was_killed || all.status == 0 ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
