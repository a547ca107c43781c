#pragma once

#include "host/sweep/sweep.hpp"

// Conclusions from a sweep's rows: comparisons with an earlier sweep, and a recommendation.
namespace streamjam {

/// A row of an earlier sweep.
struct EarlierRow {
  std::string scenario;
  Settings settings;
  double kernels_per_second = 0;
  double noise = 0;
};

/// A change counts only if it is over 5%, and is more than the noise of the two rates.
Row::Comparison compare_rates(const Estimate& rate, double other_rate, double other_noise);
/// Compares each measured row with its earlier one.
void compare_rows(std::vector<Row>& rows, const std::vector<EarlierRow>& earlier);

/// The row's values of the axes that were varied, other than the mapping: "threads=4, chain=6".
std::string varied_settings(const Row& row, const Swept& swept);

/// Of the rows that are as fast as the fastest, within 5% or the noise, the one that is easiest to adopt.
/// nullptr if no row has figures.
const Row* recommended_row(const Swept& swept);

/// Names that row, says why it was chosen, and what would be faster still. Each piece of advice either has
/// the figure that was measured, or is called an estimate. Empty if no row has figures.
std::string recommendation(const Swept& swept);

}  // namespace streamjam
