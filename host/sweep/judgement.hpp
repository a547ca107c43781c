#pragma once

#include "host/sweep/sweep.hpp"

// What a sweep's rows come to.
namespace streamjam {

/// A row of an earlier sweep.
struct EarlierRow {
  std::string scenario;
  Settings settings;
  double kernels_per_second = 0;
  double noise = 0;
};

/// Gives each row that has figures its comparison. A change counts if it is over 5%, and over the two noises.
void compare_rows(std::vector<Row>& rows, const std::vector<EarlierRow>& earlier);

/// The row's values of the axes that were varied, other than the mapping: "threads=4, chain=6".
std::string varied_settings(const Row& row, const Swept& swept);

/// Empty if no row has figures.
std::string recommendation(const Swept& swept);

}  // namespace streamjam
