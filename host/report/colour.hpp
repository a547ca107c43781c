#pragma once

#include <string>
#include <string_view>

namespace streamjam {

/// A finished text report with ANSI colours added, and nothing else changed. It goes by how lines begin: a
/// verdict and a colon, perhaps after "streamjam: "; an indented "fix:", "or:", "pass" or "FAIL"; and a
/// refusal's place and "error:".
std::string coloured(std::string_view report);

}  // namespace streamjam
