#include "host/bench/usual_output.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <sstream>

#include "common/text/format.hpp"

namespace streamjam {
namespace {

bool is_digit(char letter) {
  return letter >= '0' && letter <= '9';
}

/// Whether the text after a number begins with a unit of time or a rate, such as "ms" or "frames/s".
bool begins_with_time_unit(std::string_view rest) {
  constexpr std::array units{"ns",    "us",   "µs",           "ms",           "s",   "sec", "secs", "seconds",
                             "msec",  "usec", "milliseconds", "microseconds", "fps", "qps", "hz",   "gflops",
                             "tflops"};
  rest.remove_prefix(std::min(rest.find_first_not_of(' '), rest.size()));
  std::string word(rest.substr(0, rest.find_first_of(" \t\r,.;:)]")));
  const bool is_per_second = rest.substr(word.size()).starts_with(" per sec");
  std::ranges::transform(word, word.begin(), [](unsigned char letter) { return std::tolower(letter); });
  const std::string_view numerator = std::string_view(word).substr(0, word.find('/'));
  return is_per_second || word.ends_with("/s") || word.ends_with("/sec") ||
         std::ranges::count(units, numerator) > 0;
}

std::size_t length_of_number(std::string_view rest) {
  const bool is_hexadecimal = rest.starts_with("0x");
  return std::min(rest.find_first_not_of(is_hexadecimal ? "0123456789abcdefx" : "0123456789."), rest.size());
}

std::string quoted(const std::string& line) {
  constexpr std::size_t longest = 80;
  return text("'{}{}'", line.substr(0, longest), line.size() > longest ? "..." : "");
}

}  // namespace

UsualOutput::ByForm UsualOutput::split(const std::string& output) {
  ByForm all;
  std::istringstream input(output);
  for (std::string line; std::getline(input, line);) {
    std::string form;
    std::vector<std::string> numbers;
    for (std::string_view rest = line; !rest.empty();) {
      const bool is_number = is_digit(rest.front());
      const std::size_t length = is_number ? length_of_number(rest) : 1;
      // Columns are padded to the width of their numbers.
      if (rest.front() != ' ') form += is_number ? '0' : rest.front();
      if (is_number && !begins_with_time_unit(rest.substr(length)))
        numbers.emplace_back(rest.substr(0, length));
      rest.remove_prefix(length);
    }
    Lines& lines = all[form];
    if (lines.count++ == 0) lines.example = line;
    lines.numbers.resize(std::max(lines.numbers.size(), numbers.size()));
    for (std::size_t place = 0; place < numbers.size(); ++place)
      lines.numbers[place].push_back(numbers[place]);
  }
  for (auto& [form, lines] : all) std::ranges::for_each(lines.numbers, std::ranges::sort);
  return all;
}

UsualOutput::UsualOutput(const std::vector<std::string>& plain_outputs)
    : usual_(split(plain_outputs.front())) {
  for (const std::string& output : plain_outputs) {
    const ByForm other = split(output);
    std::erase_if(usual_, [&](const auto& entry) {
      const auto same = other.find(entry.first);
      const bool varies = same == other.end() || same->second.count != entry.second.count ||
                          same->second.numbers.size() != entry.second.numbers.size();
      has_varying_lines_ |= varies;
      return varies;
    });
    has_varying_lines_ |= other.size() != usual_.size();
    for (auto& [form, lines] : usual_) {
      for (std::size_t place = 0; place < lines.numbers.size(); ++place) {
        if (lines.numbers[place] == other.at(form).numbers[place]) continue;
        lines.numbers[place].clear();
        has_varying_numbers_ = true;
      }
    }
  }
}

std::string UsualOutput::difference_of(const std::string& output) const {
  const ByForm other = split(output);
  for (const auto& [form, lines] : other) {
    if (!has_varying_lines_ && !usual_.contains(form))
      return text("it printed {}, and no plain run did", quoted(lines.example));
  }
  for (const auto& [form, lines] : usual_) {
    const auto same = other.find(form);
    if (same == other.end()) return text("it did not print {}", quoted(lines.example));
    if (same->second.count != lines.count)
      return text("it printed {} lines like {}, and not {}", same->second.count, quoted(lines.example),
                  lines.count);
    const auto agrees = [](const auto& usual, const auto& given) { return usual.empty() || usual == given; };
    if (std::ranges::equal(lines.numbers, same->second.numbers, agrees)) continue;
    return lines.count == 1
               ? text("it printed {} in place of {}", quoted(same->second.example), quoted(lines.example))
               : text("it printed other numbers in lines like {}", quoted(lines.example));
  }
  return {};
}

std::string UsualOutput::weakness() const {
  if (has_varying_lines_) return "some lines of its output differ between plain runs, and were not compared";
  if (has_varying_numbers_)
    return "some numbers in its output differ between plain runs, and were not compared";
  return usual_.empty() ? "it prints nothing to standard output, so only its exit status was compared" : "";
}

}  // namespace streamjam
