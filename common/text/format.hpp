#pragma once

#include <fmt/core.h>

#include <string>
#include <string_view>

namespace streamjam {

std::string format_erased(fmt::string_view pattern, fmt::format_args arguments);

/// fmt::format, with the header-only formatter compiled in one file instead of in every caller's.
template <typename... Arguments>
std::string text(fmt::format_string<Arguments...> pattern, Arguments&&... arguments) {
  return format_erased(pattern, fmt::make_format_args(arguments...));
}

template <typename Range>
std::string join(const Range& words, std::string_view separator) {
  std::string joined;
  std::string_view gap;
  for (const auto& word : words) {
    joined.append(gap).append(word);
    gap = separator;
  }
  return joined;
}

/// A path without its folder.
std::string_view file_name(std::string_view path);
/// The file's name without its folder, and the line, such as "name.yaml:12".
std::string place(std::string_view file, int line);

/// Escapes control characters, so that users' text cannot steer a terminal.
std::string printable(std::string_view raw);

/// Quotes a word so that a POSIX shell reads it as that one word.
std::string shell_word(std::string_view word);

}  // namespace streamjam
