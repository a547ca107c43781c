#include "host/analysis/program/suppressions.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <boost/algorithm/string/trim.hpp>
#include <sstream>

#include "common/input/text_file.hpp"
#include "common/scenario/verdict.hpp"
#include "common/text/format.hpp"
#include "common/text/suggest.hpp"
#include "host/analysis/program/warning.hpp"

namespace streamjam {
namespace {

Words suppressible_kinds() {
  Words kinds{name_of(Verdict::deadlock), name_of(Verdict::stall), Suppressions::unfollowed};
  kinds.insert(kinds.end(), enum_names<WarningKind>.begin(), enum_names<WarningKind>.end());
  return kinds;
}

/// As in the sanitizers' files, a pattern may match any part of a name, unless ^ or $ ties it to an end.
std::string as_glob(std::string_view pattern) {
  const bool is_at_start = pattern.starts_with('^');
  const bool is_at_end = pattern.ends_with('$');
  pattern.remove_prefix(is_at_start ? 1 : 0);
  pattern.remove_suffix(is_at_end ? 1 : 0);
  std::string glob = is_at_start ? "" : "*";
  for (const char letter : pattern) {
    if (letter == '?' || letter == '[' || letter == '\\') glob += '\\';
    glob += letter;
  }
  return is_at_end ? glob : glob + "*";
}

}  // namespace

void Suppressions::load(const std::string& path) {
  reading(path, [&] {
    std::istringstream lines(read_text_file(path));
    int number = 0;
    for (std::string line; std::getline(lines, line);) {
      ++number;
      // A lambda's name can hold a #, but no name has one after a space.
      line = boost::trim_copy(line.substr(0, std::min(line.find(" #"), line.find("\t#"))));
      if (!line.empty() && !line.starts_with('#')) add(line, number);
    }
  });
}

void Suppressions::add(std::string_view line, int number) {
  const auto colon = line.find(':');
  const std::string kind = boost::trim_copy(std::string(line.substr(0, colon)));
  std::string pattern =
      colon == std::string_view::npos ? "" : boost::trim_copy(std::string(line.substr(colon + 1)));
  if (pattern.size() > 1 && pattern.front() == pattern.back() &&
      (pattern.front() == '"' || pattern.front() == '\''))
    pattern = pattern.substr(1, pattern.size() - 2);
  if (pattern.empty())
    throw InputError({number, 1}, "a rule is a kind, a colon and a pattern, as in 'stall:wait_for_shutdown'");
  if (kind == "version") {
    if (pattern != "1")
      throw InputError({number, 1},
                       text("this streamjam reads version 1 of the format, and not '{}'", pattern));
    return;
  }
  if (const Words kinds = suppressible_kinds(); std::ranges::count(kinds, kind) == 0)
    throw InputError({number, 1}, unknown("kind", kind, kinds));
  rules_.push_back({kind, as_glob(pattern)});
}

bool Suppressions::covers(std::string_view kind, const std::string& name) const {
  return std::ranges::any_of(rules_, [&](const Rule& rule) {
    return rule.kind == kind && fnmatch(rule.pattern.c_str(), name.c_str(), 0) == 0;
  });
}

bool Suppressions::covers(std::string_view kind, const Stack& stack) const {
  return std::ranges::any_of(stack, [&](const StackFrame& frame) {
    return covers(kind, frame.function) || covers(kind, frame.file) ||
           covers(kind, std::string(file_name(frame.file))) || covers(kind, place(frame.file, frame.line));
  });
}

}  // namespace streamjam
