#include "host/steer/moved_lines.hpp"

#include <algorithm>

namespace streamjam::steer {

std::optional<int> line_after_edit(int line, std::set<int> before, const std::set<int>& after) {
  before.insert(line);
  if (after.empty()) return std::nullopt;
  if (before.size() == after.size())
    return *std::next(after.begin(), std::distance(before.begin(), before.find(line)));
  // Calls have come or gone, or a run has not reached them all. Most of the others will have moved together.
  const auto fit_of = [&](int shift) {
    return std::pair{std::ranges::count_if(before, [&](int each) { return after.contains(each + shift); }),
                     -std::abs(shift)};
  };
  int shift = 0;
  for (const int now : after) {
    for (const int then : {line, *before.begin(), *before.rbegin()}) {
      if (fit_of(now - then) > fit_of(shift)) shift = now - then;
    }
  }
  std::optional<int> nearest;
  for (const int now : after) {
    const bool is_anothers = now != line + shift && before.contains(now - shift);
    if (!is_anothers && (!nearest || std::abs(now - line - shift) < std::abs(*nearest - line - shift)))
      nearest = now;
  }
  return nearest;
}

}  // namespace streamjam::steer
