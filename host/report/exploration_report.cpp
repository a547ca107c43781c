#include "host/report/exploration_report.hpp"

#include <algorithm>
#include <cmath>
#include <sstream>

#include "common/input/yaml.hpp"
#include "common/text/format.hpp"
#include "common/text/units.hpp"
#include "host/report/table.hpp"

namespace streamjam {
namespace {

/// An edge names a thread, a callback or some work, and work is known by its line.
bool has_part_in(const Edge& edge, const Exploration::Step& step) {
  for (const std::string_view actor : {"thread ", "callback of "}) {
    if (edge.waiter.starts_with(actor))
      return step.cue.is_of_step() && edge.waiter.substr(actor.size()) == step.thread;
  }
  return edge.line == step.line;
}

}  // namespace

std::string progress_in_words(const SearchProgress& progress, Duration budget) {
  return text("searching, {:.0f} s of {}: {} states, {} moves deep, {} random schedules",
              std::floor(seconds_of(progress.elapsed)), show_time(budget), progress.states, progress.depth,
              progress.random_schedules);
}

std::vector<std::string> undecided_in_words(const Exploration& exploration) {
  std::vector<std::string> lines;
  if (!exploration.smaller_versions.empty()) lines.push_back("covered: " + exploration.smaller_versions);
  lines.push_back(coverage_in_words(exploration, Verdict::inconclusive));
  if (!exploration.obstacle.empty()) lines.push_back("the search is large because " + exploration.obstacle);
  if (!exploration.next_step.empty()) lines.push_back("next: " + exploration.next_step);
  return lines;
}

std::string coverage_in_words(const Exploration& exploration, Verdict verdict) {
  if (verdict == Verdict::inconclusive) {
    return text("covered: every schedule's first {} moves ({} states), and {} random schedules to their end",
                exploration.depth, exploration.states, exploration.random_schedules);
  }
  switch (exploration.failing) {
    case Extent::none: return "every schedule completes";
    case Extent::some: return "only some schedules go wrong: others complete";
    case Extent::all: return "no schedule completes";
    default: return "whether any schedule completes is not known; --budget TIME looks further";
  }
}

std::string schedule_in_words(const Exploration& exploration, const std::vector<Edge>& cycle,
                              const std::string& file) {
  constexpr std::size_t most_shown = 40;
  const auto& steps = exploration.steps;
  if (steps.empty()) return {};
  std::vector<const Exploration::Step*> shown;
  for (const auto& step : steps) {
    const auto concerns_step = [&](const Edge& edge) { return has_part_in(edge, step); };
    if (steps.size() <= most_shown || cycle.empty() || std::ranges::any_of(cycle, concerns_step))
      shown.push_back(&step);
  }
  const bool has_gaps = shown.size() < steps.size();
  if (shown.size() > most_shown) shown.erase(shown.begin(), shown.end() - most_shown);
  Table table;
  if (const auto hidden = steps.size() - shown.size() + exploration.steps_left_out; hidden > 0) {
    table.push_back({"...", "",
                     has_gaps ? text("{} steps that are earlier, or outside the cycle", hidden)
                              : text("{} earlier steps", hidden)});
  }
  for (const auto* step : shown) {
    table.push_back({step->who, place(file, step->line),
                     step->cue.times > 1 ? text("{}, {} times", step->does, step->cue.times) : step->does});
  }
  return text("  {}:\n{}\n",
              exploration.is_shortest ? "a shortest schedule" : "a schedule, perhaps not the shortest",
              draw(table, 4));
}

std::string shrunk_in_words(const Shrunk& shrunk) {
  std::string words = shrunk.is_smallest ? "  the smallest scenario that shows it:\n"
                                         : "  a smaller scenario that shows it, perhaps not the smallest:\n";
  std::istringstream lines(write_yaml(shrunk.scenario.root));
  for (std::string line; std::getline(lines, line);) words += text("    {}\n", printable(line));
  return words + "\n";
}

std::string replay_in_words(const Replayed& replayed, const std::string& file) {
  if (!replayed.divergence) {
    return replayed.followed == replayed.steps ? text("replay: followed all {} steps", replayed.steps)
                                               : text("replay: followed {} of {} steps, up to the verdict",
                                                      replayed.followed, replayed.steps);
  }
  const auto& [step, line, what] = *replayed.divergence;
  const auto when = step > replayed.steps ? text("after the last of {} steps", replayed.steps)
                                          : text("at step {} of {}", step, replayed.steps);
  return text("replay: diverged {}: {}{}", when, what, line > 0 ? text(" ({})", place(file, line)) : "");
}

}  // namespace streamjam
