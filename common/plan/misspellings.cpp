#include "common/plan/misspellings.hpp"

#include <boost/algorithm/string/case_conv.hpp>

#include <algorithm>
#include <cctype>
#include <map>
#include <set>

#include "common/text/format.hpp"

namespace streamjam {
namespace {

/// The names that differ only in their digits, such as `done0` and `done1`.
struct Spelling {
  std::string first_name;
  int first_line = 0;
  /// Where a step locks the mutex or waits for the flag, as a line and a column.
  std::set<std::pair<int, int>> waits;
  bool is_raised = false;
};

/// By the name without its digits.
using Spellings = std::map<std::string, Spelling>;

Spelling& spelling_of(Spellings& spellings, const std::string& name, const Op& op) {
  std::string letters = name;
  std::erase_if(letters, [](unsigned char letter) { return std::isdigit(letter) != 0; });
  return spellings.try_emplace(letters, Spelling{name, op.position.line}).first->second;
}

bool is_separator(char letter) {
  return letter == '_' || letter == '-';
}

std::string without_case_and_separators(std::string name) {
  boost::to_lower(name);
  std::erase_if(name, is_separator);
  return name;
}

/// Whether the letter at `place` is a word of its own, like the last one of `queue_a` and of `queueA`.
bool stands_alone(std::string_view name, Index place) {
  const bool ends_word = place + 1 == name.size() || is_separator(name[place + 1]);
  return ends_word && (place == 0 || is_separator(name[place - 1]) ||
                       (std::isupper(static_cast<unsigned char>(name[place])) != 0 &&
                        std::islower(static_cast<unsigned char>(name[place - 1])) != 0));
}

/// Whether one letter was added, dropped, changed or swapped with its neighbour.
bool is_one_slip_apart(std::string_view longer, std::string_view shorter) {
  constexpr Index shortest_word = 3;
  if (longer.size() < shorter.size()) std::swap(longer, shorter);
  if (longer.size() < shortest_word || longer.size() > shorter.size() + 1) return false;
  const auto place = static_cast<Index>(std::ranges::mismatch(longer, shorter).in1 - longer.begin());
  if (stands_alone(longer, place)) return false;
  if (longer.size() > shorter.size()) return longer.substr(place + 1) == shorter.substr(place);
  return longer.substr(place + 1) == shorter.substr(place + 1) ||
         (longer[place] == shorter[place + 1] && longer[place + 1] == shorter[place] &&
          longer.substr(place + 2) == shorter.substr(place + 2));
}

/// `is_lonely` says whether a name has no partner step, as is usual for a typo.
void warn_of_pairs(const Plan& plan, std::string_view kind, const Spellings& spellings,
                   bool (*is_lonely)(const Spelling&), std::vector<std::string>& warnings) {
  // Each name is compared with every other, so a file with a great many is only partly checked.
  constexpr Index most_names = 2000;
  constexpr Index most_warnings = 10;
  std::vector<std::pair<const Spellings::value_type*, std::string>> seen;
  for (const auto& entry : spellings) {
    if (seen.size() == most_names) return;
    const auto folded = without_case_and_separators(entry.first);
    for (const auto& [other, other_folded] : seen) {
      const bool looks_alike =
          folded == other_folded || ((is_lonely(entry.second) || is_lonely(other->second)) &&
                                     is_one_slip_apart(entry.first, other->first));
      if (!looks_alike || warnings.size() == most_warnings) continue;
      const auto [suspect, meant] = is_lonely(other->second) ? std::pair(&other->second, &entry.second)
                                                             : std::pair(&entry.second, &other->second);
      warnings.push_back(text(
          "{}:{}: {} '{}' looks like a misspelling of '{}' (line {}); they are not the same {}", plan.file,
          suspect->first_line, kind, suspect->first_name, meant->first_name, meant->first_line, kind));
    }
    seen.emplace_back(&entry, folded);
  }
}

}  // namespace

std::vector<std::string> likely_misspellings(const Plan& plan) {
  Spellings mutexes;
  Spellings flags;
  for (const Op& op : plan.ops) {
    const std::pair<int, int> where{op.position.line, op.position.column};
    if (op.kind == OpKind::lock) spelling_of(mutexes, op.name, op).waits.insert(where);
    if (op.waits != no_index) spelling_of(flags, plan.flags[op.waits].name, op).waits.insert(where);
    for (const Index flag : {op.sets.flag, op.kernel.announces}) {
      if (flag != no_index && op.kind != OpKind::barrier)
        spelling_of(flags, plan.flags[flag].name, op).is_raised = true;
    }
  }
  std::vector<std::string> warnings;
  warn_of_pairs(
      plan, "mutex", mutexes, [](const Spelling& mutex) { return mutex.waits.size() == 1; }, warnings);
  warn_of_pairs(
      plan, "flag", flags, [](const Spelling& flag) { return flag.waits.empty() || !flag.is_raised; },
      warnings);
  return warnings;
}

}  // namespace streamjam
