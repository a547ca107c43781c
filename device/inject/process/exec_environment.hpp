#pragma once

#include <cstddef>
#include <string_view>

namespace streamjam::inject {

/// The value of a variable in a list such as exec takes, or nullptr. The list may be null.
const char* value_in(char* const* environment, std::string_view name);

/// Whether a program with this environment is for our watcher to follow. It is not if this process is
/// unwatched, or if the environment names the socket of another `watch` that runs inside ours.
bool is_for_our_watcher(char* const* environment);

/// False once this process has moved to where the library is out of reach, as with chroot.
bool can_read_library();

/// The environment that the program asked for, with the variables that make the next program followed too.
class NextEnvironment {
 public:
  /// Unless `preloads`, the library is taken out of LD_PRELOAD.
  NextEnvironment(char* const* given, bool preloads);

  /// How many bytes build() needs. It is 0 if the given environment will do.
  [[nodiscard]] std::size_t size() const;
  /// `memory` must be aligned for pointers.
  char* const* build(void* memory) const;

 private:
  [[nodiscard]] std::size_t most_entries() const;
  [[nodiscard]] bool replaces(std::string_view entry) const;

  char* const* given_;
  bool preloads_;
  std::size_t count_ = 0;
  std::string_view preloaded_;
  std::string_view asan_options_;
  bool changes_preloaded_ = false;
  bool changes_asan_options_ = false;
};

}  // namespace streamjam::inject
