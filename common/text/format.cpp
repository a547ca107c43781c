#include "common/text/format.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

namespace streamjam {

std::string format_erased(fmt::string_view pattern, fmt::format_args arguments) {
  return fmt::vformat(pattern, arguments);
}

std::string_view file_name(std::string_view path) {
  return path.substr(path.rfind('/') + 1);
}

std::string place(std::string_view file, int line) {
  return text("{}:{}", file_name(file), line);
}

std::string printable(std::string_view raw) {
  std::string shown;
  unsigned char previous = 0;
  for (const char letter : raw) {
    const auto byte = static_cast<unsigned char>(letter);
    const bool c1_control = previous == 0xC2 && byte >= 0x80 && byte <= 0x9F;
    if (c1_control) shown.pop_back();
    if (c1_control || byte < 0x20 || byte == 0x7F) {
      shown += text("\\x{:02x}", byte);
    } else {
      shown += letter;
    }
    previous = byte;
  }
  return shown;
}

std::string shell_word(std::string_view word) {
  const auto is_plain = [](char letter) {
    return std::isalnum(static_cast<unsigned char>(letter)) != 0 ||
           std::string_view("_-+=./:,@").find(letter) != std::string_view::npos;
  };
  if (!word.empty() && std::ranges::all_of(word, is_plain)) return std::string(word);
  std::string quoted = "'";
  for (const char letter : word) quoted += letter == '\'' ? std::string("'\\''") : std::string(1, letter);
  return quoted + "'";
}

}  // namespace streamjam
