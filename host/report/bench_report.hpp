#pragma once

#include "host/sweep/sweep.hpp"

namespace streamjam {

std::string text_report(const Swept& swept);
std::string text_report(const Row& row);

/// Its mapping, and the settings that set it apart from the sweep's other rows.
std::string title_of(const Row& row, const Swept& swept);

}  // namespace streamjam
