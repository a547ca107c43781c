#include "host/watch/injection.hpp"

#include <cstdlib>
#include <filesystem>

#include "common/text/format.hpp"
#include "common/watch/followable.hpp"
#include "common/watch/link.hpp"
#include "common/watch/preload.hpp"

namespace streamjam::watched {
namespace {

namespace fs = std::filesystem;

// NOLINTBEGIN(concurrency-mt-unsafe): the watcher has one thread.
std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

Obstacle obstacle_in(const std::string& program) {
  return obstacle_in_command(program.c_str(), std::getenv("PATH")).value_or(Obstacle{});
}
// NOLINTEND(concurrency-mt-unsafe)

std::string extended(const std::string& list, std::string_view addition) {
  return text("{}{}{}", list, list.empty() ? "" : ":", addition);
}

/// LD_PRELOAD, without the library of a `watch` that this one runs inside.
std::string preloaded_by_others() {
  std::string others;
  for_each_preloaded(variable(preload_variable), [&](std::string_view library) {
    if (!is_watch_library(library)) others = extended(others, library);
  });
  return others;
}

fs::path find_library() {
  const fs::path folder = fs::read_symlink("/proc/self/exe").parent_path();
  for (const fs::path& place : {folder, folder.parent_path() / "lib" / "streamjam"}) {
    if (auto library = place / library_file; fs::exists(library)) return library;
  }
  return {};
}

/// A path to the library that LD_PRELOAD can hold, or "". It may lead through `folder`, which it then opens.
std::string preloadable_path(const fs::path& library, Descriptor& folder) {
  if (library.string().find_first_of(preload_separators) == std::string::npos) return library;
  folder = Descriptor(open(library.parent_path().c_str(), O_PATH | O_CLOEXEC));
  const std::string path = text("/proc/{}/fd/{}/{}", getpid(), folder.get(), library_file);
  std::error_code error;
  return fs::equivalent(path, library, error) ? path : "";
}

/// Returns whether the library is preloaded.
bool add_preload(Injection& injection, const fs::path& library, const std::string& program) {
  const std::string path = preloadable_path(library, injection.folder);
  if (path.empty()) {
    injection.caveat =
        text("waits on the host are not followed: LD_PRELOAD cannot name '{}'", library.string());
    return false;
  }
  const Obstacle obstacle = obstacle_in(program);
  if (obstacle) {
    decltype(Message::reason) reason{};
    obstacle.explain(reason);
    injection.unfollowed = reason.data();
  }
  if (obstacle.rejects_preload) return false;
  injection.variables[preload_variable] = extended(preloaded_by_others(), path);
  injection.variables[asan_variable] = extended(variable(asan_variable), asan_option);
  return true;
}

}  // namespace

Injection plan_injection(const InjectionOptions& options, const std::string& link,
                         const std::string& program) {
  const fs::path library = find_library();
  if (library.empty()) {
    return {.problem =
                text("{} is missing: it is built only with a CUDA Toolkit, and belongs beside streamjam or "
                     "in ../lib/streamjam",
                     library_file)};
  }
  Injection injection{.variables = {{link_variable, link}}};
  if (!options.cupti.empty()) injection.variables[cupti_variable] = fs::absolute(options.cupti);
  if (variable(preload_variable).find(library_file) != std::string::npos)
    injection.variables[preload_variable] = preloaded_by_others();
  const bool is_preloaded = options.follows_mutexes && add_preload(injection, library, program);
  const std::string holder = variable(injection_variable);
  if (holder.empty() || is_watch_library(holder)) {
    injection.variables[injection_variable] = library;
  } else if (!is_preloaded || !options.cupti.empty()) {
    return {.problem = text("another tool holds CUPTI: {} is {}", injection_variable, holder)};
  }
  return injection;
}

}  // namespace streamjam::watched
