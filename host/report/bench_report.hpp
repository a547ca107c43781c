#pragma once

#include "host/sweep/sweep.hpp"

namespace streamjam {

std::string text_report(const Swept& swept);

}  // namespace streamjam
