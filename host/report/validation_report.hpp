#pragma once

#include "host/validate/validate.hpp"

namespace streamjam {

/// What each side did, for a scenario on which they do not simply agree.
std::string text_report(const Comparison& comparison);

/// The counts. There is at least one comparison.
std::string text_report(const std::vector<Comparison>& comparisons);

}  // namespace streamjam
