#include "host/watch/injection.hpp"

#include <cstdlib>
#include <filesystem>

#include "common/text/format.hpp"
#include "common/watch/link.hpp"

namespace streamjam::watched {
namespace {

namespace fs = std::filesystem;

constexpr const char* injection_variable = "CUDA_INJECTION64_PATH";

std::string variable(const char* name) {
  const char* value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): one thread.
  return value != nullptr ? value : "";
}

/// `addition`, after what the variable holds already.
std::string extended(const char* name, const std::string& addition) {
  const std::string before = variable(name);
  return before.empty() ? addition : text("{}:{}", before, addition);
}

std::string find_library() {
  const fs::path folder = fs::read_symlink("/proc/self/exe").parent_path();
  for (const fs::path& place : {folder, folder.parent_path() / "lib" / "streamjam"}) {
    if (const auto library = place / "libstreamjam-watch.so"; fs::exists(library)) return library;
  }
  return "";
}

}  // namespace

Injection plan_injection(const InjectionOptions& options, const std::string& link) {
  if (const auto holder = variable(injection_variable); !holder.empty())
    return {.problem = text("another tool holds CUPTI: {} is {}", injection_variable, holder)};
  const std::string library = find_library();
  if (library.empty()) {
    return {.problem =
                "libstreamjam-watch.so is missing: it is built only with a CUDA Toolkit that has CUPTI, and "
                "belongs beside streamjam or in ../lib/streamjam"};
  }
  Injection injection{.variables = {{injection_variable, library}, {link_variable, link}}};
  if (!options.cupti.empty()) injection.variables[cupti_variable] = fs::absolute(options.cupti);
  if (!options.follows_mutexes) return injection;
  if (library.find_first_of(" :") != std::string::npos) {
    injection.caveat = text("waits for mutexes are not followed: LD_PRELOAD cannot name '{}'", library);
    return injection;
  }
  injection.variables["LD_PRELOAD"] = extended("LD_PRELOAD", library);
  // AddressSanitizer would refuse to start behind a preloaded library, though this one leaves it alone.
  injection.variables["ASAN_OPTIONS"] = extended("ASAN_OPTIONS", "verify_asan_link_order=0");
  return injection;
}

}  // namespace streamjam::watched
