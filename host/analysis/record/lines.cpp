#include "host/analysis/record/lines.hpp"

#include <algorithm>
#include <map>
#include <span>

#include "common/text/format.hpp"

namespace streamjam::watched {
namespace {

/// Gives lines that print alike the same number.
class Likeness {
 public:
  Index of(const Line& line) {
    // One signal may be awaited at a mutex in one round, and at its condition variable in the next.
    const std::string_view comment = line.form == Line::Form::await ? std::string_view() : line.comment;
    auto key = text("{} {} {}\n{}\n", static_cast<int>(line.form), line.rounds, line.words, comment);
    for (const Line& inner : line.body) key += text("{} ", of(inner));
    return numbers_.try_emplace(std::move(key), numbers_.size()).first->second;
  }

 private:
  std::map<std::string, Index> numbers_;
};

void add_round(Line& line, const Line& again) {
  line.needs.insert(line.needs.end(), again.needs.begin(), again.needs.end());
  for (Index inner = 0; inner < line.body.size(); ++inner) add_round(line.body[inner], again.body[inner]);
}

Index rounds_at(std::span<const Index> numbers, Index period) {
  if (numbers.size() < 2 * period) return 1;
  const auto later = numbers.subspan(period);
  return 1 + (static_cast<Index>(std::ranges::mismatch(later, numbers).in1 - later.begin()) / period);
}

Line loop_of(std::span<Line> lines, Index period) {
  Line loop{.form = Line::Form::loop, .rounds = lines.size() / period};
  for (Index place = 0; place < lines.size(); ++place) {
    if (place < period) {
      loop.body.push_back(std::move(lines[place]));
    } else {
      add_round(loop.body[place % period], lines[place]);
    }
  }
  return loop;
}

}  // namespace

void roll_up(Lines& lines) {
  constexpr Index longest_period = 200;
  // A loop takes two lines of its own.
  constexpr Index least_saved = 2;
  Likeness likeness;
  std::vector<Index> numbers;
  for (Line& line : lines) {
    roll_up(line.body);
    numbers.push_back(likeness.of(line));
  }
  for (Index period = 1; period <= std::min(longest_period, lines.size() / 2); ++period) {
    Index kept = 0;
    for (Index next = 0; next < lines.size(); ++kept) {
      const Index rounds = rounds_at(std::span(numbers).subspan(next), period);
      if ((rounds - 1) * period >= least_saved) {
        lines[kept] = loop_of(std::span(lines).subspan(next, rounds * period), period);
        numbers[kept] = likeness.of(lines[kept]);
        next += rounds * period;
        continue;
      }
      if (kept != next) lines[kept] = std::move(lines[next]);
      numbers[kept] = numbers[next++];
    }
    // The new loops may repeat in a shorter period.
    if (kept < lines.size()) period = 0;
    lines.resize(kept);
    numbers.resize(kept);
  }
}

Index count_lines(const Lines& lines) {
  Index count = 0;
  for (const Line& line : lines) count += line.body.empty() ? 1 : 2 + count_lines(line.body);
  return count;
}

}  // namespace streamjam::watched
