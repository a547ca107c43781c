#include "host/sweep/judgement.hpp"

#include <algorithm>
#include <cmath>
#include <tuple>

#include "common/text/format.hpp"
#include "common/text/units.hpp"

namespace streamjam {
namespace {

double rate_of(const Row& row) {
  return row.has_figures() ? row.kernels_per_second.value : 0;
}

bool differs(double ratio, double noise, double other_noise) {
  constexpr double least_change = 0.05;
  return std::abs(ratio - 1) > std::max(least_change, noise + other_noise);
}

/// Ranks the mappings by how much a program has to change to use them.
int effort_to_adopt(Mapping mapping) {
  switch (mapping) {
    case Mapping::as_written: return 0;
    case Mapping::legacy: return 1;
    case Mapping::per_thread: return 2;
    case Mapping::blocking: return 3;
    case Mapping::non_blocking: return 4;
    case Mapping::shared: return 5;
    case Mapping::pool: return 6;
    case Mapping::funnel: return 7;
    case Mapping::graph: return 8;
    case Mapping::graph_pdl: return 9;
    case Mapping::green: return 10;
    case Mapping::process: return 11;
  }
  return 0;
}

/// Only rows with the same chain can be compared, so the advice is for the last chain in the sweep.
double rate_for_last_chain(const Row& row, const Swept& swept) {
  const bool is_alike = mapping_in(row.settings) == Mapping::as_written ||
                        std::ranges::all_of(swept.varied, [&](const std::string& axis) {
                          return is_issue_axis(axis) || is_variable(axis) ||
                                 row.settings.at(axis) == swept.rows.back().settings.at(axis);
                        });
  return is_alike ? rate_of(row) : 0;
}

const Row* fastest_row(const Swept& swept) {
  const auto fastest = std::ranges::max_element(
      swept.rows, {}, [&](const Row& row) { return rate_for_last_chain(row, swept); });
  return fastest == swept.rows.end() || rate_for_last_chain(*fastest, swept) == 0 ? nullptr : &*fastest;
}

/// The measured row that differs from `row` only in having this mapping, or nullptr.
const Row* with_mapping(Mapping mapping, const Row& row, const Swept& swept) {
  const auto found = std::ranges::find_if(swept.rows, [&](const Row& other) {
    return &other != &row && mapping_in(other.settings) == mapping && rate_of(other) > 0 &&
           varied_settings(other, swept) == varied_settings(row, swept);
  });
  return found == swept.rows.end() ? nullptr : &*found;
}

std::string name_with_settings(const Row& row, const Swept& swept) {
  const auto settings = varied_settings(row, swept);
  return text("{} mapping{}", row.settings.at("mapping"), settings.empty() ? "" : " with " + settings);
}

std::string why_not_the_fastest(const Row& best, const Row& fastest, const Swept& swept) {
  if (&best == &fastest) return {};
  const double ratio = rate_of(fastest) / rate_of(best);
  const bool is_noise = ratio - 1 <= best.kernels_per_second.noise + fastest.kernels_per_second.noise;
  return text(" The {} measured {:.1f}% more, {}, and is harder to adopt.",
              name_with_settings(fastest, swept), 100 * (ratio - 1),
              is_noise ? "which is within the noise" : "which is little");
}

/// The mapping that way_past advises.
std::optional<Mapping> mapping_past(Limit limit) {
  if (limit == Limit::driver_lock) return Mapping::graph;
  const bool wants_own_streams =
      limit == Limit::legacy_stream || limit == Limit::stream_order || limit == Limit::time_slicing;
  return wants_own_streams ? std::optional(Mapping::non_blocking) : std::nullopt;
}

std::string advice_for(const Row& row, const Swept& swept) {
  const Limitation& limitation = row.limitation;
  if (limitation.is_measured)
    return text("Its limit is {}, as measured: {}.", name_of(limitation.limit), limitation.evidence);
  std::string words = text("Its limit is inferred to be {}.", name_of(limitation.limit));
  for (const Omission& omission : row.omissions) words += text(" Measured: {}.", in_words(omission));
  const auto usual = mapping_past(limitation.limit);
  if (const Row* tried = usual ? with_mapping(*usual, row, swept) : nullptr) {
    return words +
           text(" Measured: the {} mapping, which is the usual way past that, ran {:.2f} times as fast.",
                tried->settings.at("mapping"), rate_of(*tried) / rate_of(row));
  }
  return words + text(" An estimate, not measured: {}", way_past(limitation.limit));
}

}  // namespace

Row::Comparison compare_rates(const Estimate& rate, double other_rate, double other_noise) {
  const double ratio = rate.value / other_rate;
  const auto change = ratio > 1 ? Row::Change::faster : Row::Change::slower;
  return {differs(ratio, rate.noise, other_noise) ? change : Row::Change::same, ratio};
}

void compare_rows(std::vector<Row>& rows, const std::vector<EarlierRow>& earlier) {
  for (Row& row : rows) {
    if (!row.has_figures()) continue;
    const auto old = std::ranges::find_if(earlier, [&](const EarlierRow& other) {
      return other.scenario == row.result.scenario && other.settings == row.settings &&
             other.kernels_per_second > 0;
    });
    row.comparison = Row::Comparison();
    if (old == earlier.end()) continue;
    row.comparison = compare_rates(row.kernels_per_second, old->kernels_per_second, old->noise);
  }
}

std::string varied_settings(const Row& row, const Swept& swept) {
  std::vector<std::string> words;
  for (const auto& axis : swept.varied) {
    if (axis != "mapping") words.push_back(text("{}={}", axis, row.settings.at(axis)));
  }
  return join(words, ", ");
}

const Row* recommended_row(const Swept& swept) {
  const Row* fastest = fastest_row(swept);
  if (fastest == nullptr) return nullptr;
  return &*std::ranges::min_element(swept.rows, {}, [&](const Row& row) {
    const double rate = rate_for_last_chain(row, swept);
    // A row that is very noisy could otherwise pass for the fastest at a fraction of its rate.
    constexpr double most_noise = 0.05;
    const bool is_slower =
        differs(rate / rate_of(*fastest), std::min(row.kernels_per_second.noise, most_noise),
                std::min(fastest->kernels_per_second.noise, most_noise));
    return std::tuple{is_slower, effort_to_adopt(mapping_in(row.settings)), -rate};
  });
}

std::string recommendation(const Swept& swept) {
  const Row* best = recommended_row(swept);
  if (best == nullptr) return {};
  const auto settings = varied_settings(*best, swept);
  std::string words = mapping_in(best->settings) == Mapping::as_written
                          ? text("The fastest is {}", settings.empty() ? "as written" : settings)
                          : "Use the " + name_with_settings(*best, swept);
  words += text(": {} kernels a second", show_rate(rate_of(*best)));
  if (const Row* usual = with_mapping(Mapping::per_thread, *best, swept))
    words += text(", {:.1f} times per-thread default streams", rate_of(*best) / rate_of(*usual));
  words += text(".{} {}", why_not_the_fastest(*best, *fastest_row(swept), swept), advice_for(*best, swept));
  if (!best->runs_functions()) return words;
  return words +
         " To measure what a copy or a callback inside a function costs, make it a step of the chain.";
}

}  // namespace streamjam
