#include "host/bench/program_advice.hpp"

#include <algorithm>

#include "common/text/format.hpp"
#include "common/text/units.hpp"
#include "host/analysis/blame/late_timeline.hpp"

namespace streamjam {
namespace {

double gain_of(const ProgramRow& row) {
  return row.gain && row.gain->change == Row::Change::faster ? row.gain->ratio.value_or(0) : 0;
}

std::string shown_seconds(double seconds) {
  return show_time(Duration(static_cast<Duration::rep>(seconds * 1e9)));
}

std::vector<std::string> measured_advice(const ProgramRow& best, const BenchedProgram& benched) {
  const ProgramRow& plain = benched.rows.front();
  const double noise = best.kernels_per_second.noise + plain.kernels_per_second.noise;
  std::vector<std::string> advice{text("Use {}: measured at {:.2f} times as fast, with {:.1f}% of noise. {}",
                                       best.variation.title(), gain_of(best), 100 * noise,
                                       best.variation.lasting_change(benched.is_python))};
  if (!best.reliances.empty())
    advice.push_back(text("Check first that no data depends on the order that it takes away: {}.",
                          reliance_in_words(best.reliances.front())));
  // Eager loading, and more connections, make start-up longer.
  if (best.whole_seconds > 1.25 * plain.whole_seconds)
    advice.push_back(text("The whole run took longer, though: {} against {}.",
                          shown_seconds(best.whole_seconds), shown_seconds(plain.whole_seconds)));
  return advice;
}

std::string why_no_mapping(const BenchedProgram& benched) {
  const auto rows = std::span(benched.rows).subspan(1);
  const auto ratio_of = [](const ProgramRow& row) { return row.gain ? row.gain->ratio.value_or(0) : 0; };
  const auto best = std::ranges::max_element(rows, {}, ratio_of);
  if (best == rows.end() || !best->gain) return "No other mapping was measured.";
  const double noise = best->kernels_per_second.noise + benched.rows.front().kernels_per_second.noise;
  if (ratio_of(*best) <= 1.05)
    return text("No mapping measured more than 5% faster. The best was {}, at {:.2f} with {:.1f}% of noise.",
                best->variation.title(), ratio_of(*best), 100 * noise);
  return text(
      "The best mapping, {}, measured {:.2f} times as fast, but that is within the noise. More --repeats may "
      "settle it.",
      best->variation.title(), ratio_of(*best));
}

/// What to do about the delay that costs most, of those whose removal has not been measured.
std::string estimated_advice(const blame::Blame& blame, const BenchedProgram& benched) {
  if (blame.is_slight())
    return "The kernels hardly wait, so only faster kernels or more threads and streams can help.";
  const auto is_open = [&](const blame::Blame::Total& total) {
    return total.delay != blame::Delay::unexplained &&
           std::ranges::none_of(benched.rows, [&](const ProgramRow& row) {
             return row.has_figures() && row.variation.removes(total.delay);
           });
  };
  const auto total = std::ranges::find_if(blame.totals, is_open);
  if (total == blame.totals.end() || total->lost < blame.lost / 4) return {};
  const auto& line = *std::ranges::find(blame.lines, total->delay, &blame::Blame::Line::delay);
  const std::string start =
      text("{} time is lost to {}, chiefly at {}: {}.", total == blame.totals.begin() ? "Most" : "More",
           name_of(total->delay), place_of(line.site), fix_for(total->delay, benched.is_python));
  const auto gain = total->estimated_gain;
  if (!gain) return start + " That was not measured.";
  if (*gain < 1.05) return start + " An estimate, not measured: that would gain under 5%.";
  return start + text(" An estimate, not measured: about {:.1f} times as fast.", *gain);
}

}  // namespace

const ProgramRow* recommended_row(const BenchedProgram& benched) {
  const auto fastest = std::ranges::max_element(benched.rows, {}, gain_of);
  if (fastest == benched.rows.end() || gain_of(*fastest) == 0) return nullptr;
  return &*std::ranges::find_if(
      benched.rows, [&](const ProgramRow& row) { return gain_of(row) >= 0.95 * gain_of(*fastest); });
}

std::vector<std::string> advice_for(const BenchedProgram& benched) {
  if (benched.rows.empty() || !benched.rows.front().has_figures()) return {};
  const ProgramRow* best = recommended_row(benched);
  auto advice = best != nullptr ? measured_advice(*best, benched) : std::vector{why_no_mapping(benched)};
  if (const auto& blame = benched.rows.front().blame) {
    if (auto more = estimated_advice(*blame, benched); !more.empty()) advice.push_back(std::move(more));
  }
  return advice;
}

std::string_view fix_for(blame::Delay delay, bool is_python) {
  const blame::DelayRow row = blame::row_of(delay);
  return is_python && !row.python_fix.empty() ? row.python_fix : row.fix;
}

std::string reliance_in_words(const blame::Reliance& reliance) {
  const bool is_legacy_order = reliance.kind == blame::Reliance::Kind::legacy_order;
  return text("only {} makes {} wait for {}{}", is_legacy_order ? "the legacy stream" : "their shared stream",
              place_of(reliance.later), place_of(reliance.earlier),
              is_legacy_order ? "" : ", in another thread");
}

}  // namespace streamjam
