#include "common/input/as_saved.hpp"

#include <boost/nowide/utf/convert.hpp>

#include <algorithm>

namespace streamjam {

std::string in_utf8(const std::string& word) {
  using boost::nowide::utf::convert_string;
  auto letters = convert_string<char32_t>(word.data(), word.data() + word.size());
  const auto is_noncharacter = [](char32_t code) {
    return (code & 0xFFFEU) == 0xFFFE || (code >= 0xFDD0 && code <= 0xFDEF);
  };
  std::ranges::replace_if(letters, is_noncharacter, U'\uFFFD');
  return convert_string<char>(letters.data(), letters.data() + letters.size());
}

std::string with_encoding_hint(const std::string& message) {
  if (message.find("\uFFFD") == std::string::npos) return message;
  return message + " (\uFFFD stands for a byte that is not UTF-8; save the file as UTF-8)";
}

std::string_view hint_for(std::string_view document) {
  const auto has = [&](std::string_view part) { return document.find(part) != std::string_view::npos; };
  if (has("\n\t")) return " (indent with spaces, not tabs)";
  if (has("\u00A0")) return " (the file has no-break spaces; use plain ones)";
  return document.starts_with("```") ? " (take out the lines with ```)" : "";
}

std::string with_plain_layout(const std::string& document) {
  constexpr std::string_view no_break_space = "\u00A0";
  const bool is_wide = document.find('\0') != std::string::npos;
  if (is_wide) return document;
  std::string plain;
  for (std::string_view rest = document; !rest.empty();) {
    const bool is_layout =
        rest.starts_with(no_break_space) &&
        (plain.empty() || std::string_view("\n :-,{[").find(plain.back()) != std::string_view::npos);
    const char letter = rest.starts_with('\r') && !rest.starts_with("\r\n") ? '\n' : rest.front();
    plain += is_layout ? ' ' : letter;
    rest.remove_prefix(is_layout ? no_break_space.size() : 1);
  }
  return plain;
}

}  // namespace streamjam
