#include "device/inject/process/exec_environment.hpp"

#include <dlfcn.h>

#include <climits>

#include "common/watch/preload.hpp"
#include "device/inject/core/attach.hpp"

namespace streamjam::inject {
namespace {

using namespace watched;

/// A variable that the watcher set. It is copied, since a program may overwrite its first environment.
struct KeptVariable {
  void keep(std::string_view variable, const char* value) {
    if (value == nullptr || variable.size() + std::strlen(value) + 2 > entry.size()) return;
    name = variable;
    entry[name.copy(entry.data(), name.size())] = '=';
    std::string_view(value).copy(&entry[name.size() + 1], std::string_view::npos);
  }

  [[nodiscard]] bool is_missing_from(char* const* environment) const {
    return !name.empty() && value_in(environment, name) == nullptr;
  }

  std::string_view name;
  std::array<char, PATH_MAX> entry{};
};

constinit std::array<KeptVariable, 3> kept_variables;
/// As the loader was given it. Null until the library's constructors have run.
constinit const char* library_path = nullptr;

[[gnu::constructor]] void keep_variables() {
  kept_variables[0].keep(link_variable, value_in(environ, link_variable));
  kept_variables[1].keep(cupti_variable, value_in(environ, cupti_variable));
  const char* injected = value_in(environ, injection_variable);
  if (injected != nullptr && is_watch_library(injected)) kept_variables[2].keep(injection_variable, injected);
  Dl_info library{};
  if (dladdr(&kept_variables, &library) != 0) library_path = library.dli_fname;
}

bool assigns(std::string_view entry, std::string_view name) {
  return entry.starts_with(name) && entry.substr(name.size()).starts_with('=');
}

/// Writes an entry whose value is a list with colons.
class ListEntry {
 public:
  ListEntry(char* memory, std::string_view name) : end_(std::ranges::copy(name, memory).out) {}

  void add(std::string_view item) {
    if (item.empty()) return;
    *end_++ = is_empty_ ? '=' : ':';
    end_ = std::ranges::copy(item, end_).out;
    *end_ = '\0';
    is_empty_ = false;
  }

  [[nodiscard]] bool is_empty() const { return is_empty_; }
  [[nodiscard]] char* memory_after() const { return end_ + 1; }

 private:
  char* end_;
  bool is_empty_ = true;
};

}  // namespace

// Of two entries with one name, the loader takes the last.
const char* value_in(char* const* environment, std::string_view name) {
  const char* value = nullptr;
  for (char* const* entry = environment; entry != nullptr && *entry != nullptr; ++entry) {
    if (assigns(*entry, name)) value = *entry + name.size() + 1;
  }
  return value;
}

bool is_for_our_watcher(char* const* environment) {
  const std::string_view ours = link_name();
  const char* named = value_in(environment, link_variable);
  return !ours.empty() && library_path != nullptr && (named == nullptr || named == ours);
}

bool can_read_library() {
  return faccessat(AT_FDCWD, library_path, R_OK, AT_EACCESS) == 0;
}

NextEnvironment::NextEnvironment(char* const* given, bool preloads) : given_(given), preloads_(preloads) {
  while (given != nullptr && given[count_] != nullptr) ++count_;
  if (const char* value = value_in(given, preload_variable)) preloaded_ = value;
  if (const char* value = value_in(given, asan_variable)) asan_options_ = value;
  bool has_library = false;
  for_each_preloaded(preloaded_, [&](std::string_view library) { has_library |= is_watch_library(library); });
  changes_preloaded_ = has_library != preloads;
  changes_asan_options_ = preloads && asan_options_.find(asan_option) == std::string_view::npos;
}

std::size_t NextEnvironment::size() const {
  const auto is_missing = [&](const KeptVariable& variable) { return variable.is_missing_from(given_); };
  if (!changes_preloaded_ && !changes_asan_options_ && std::ranges::none_of(kept_variables, is_missing))
    return 0;
  // Each of the two lists has an equals sign, one more colon and a zero.
  const std::size_t lists = std::strlen(preload_variable) + preloaded_.size() + std::strlen(library_path) +
                            3 + std::strlen(asan_variable) + asan_options_.size() + std::strlen(asan_option) +
                            3;
  return (most_entries() * sizeof(char*)) + lists;
}

std::size_t NextEnvironment::most_entries() const {
  // The two lists, and the null at the end.
  return count_ + kept_variables.size() + 3;
}

bool NextEnvironment::replaces(std::string_view entry) const {
  return (changes_preloaded_ && assigns(entry, preload_variable)) ||
         (changes_asan_options_ && assigns(entry, asan_variable));
}

char* const* NextEnvironment::build(void* memory) const {
  auto* const entries = static_cast<char**>(memory);
  char** next =
      std::copy_if(given_, given_ + count_, entries, [&](const char* entry) { return !replaces(entry); });
  for (KeptVariable& variable : kept_variables) {
    if (variable.is_missing_from(given_)) *next++ = variable.entry.data();
  }
  char* letters = reinterpret_cast<char*>(entries + most_entries());
  if (changes_preloaded_) {
    ListEntry libraries(letters, preload_variable);
    for_each_preloaded(preloaded_, [&](std::string_view library) {
      if (!is_watch_library(library)) libraries.add(library);
    });
    if (preloads_) libraries.add(library_path);
    if (!libraries.is_empty()) *next++ = letters;
    letters = libraries.memory_after();
  }
  if (changes_asan_options_) {
    ListEntry options(letters, asan_variable);
    options.add(asan_options_);
    options.add(asan_option);
    *next++ = letters;
  }
  *next = nullptr;
  return entries;
}

}  // namespace streamjam::inject
