#pragma once

#include <string>
#include <vector>

namespace streamjam {

using Table = std::vector<std::vector<std::string>>;

/// The rows as lines with aligned columns, and with control characters escaped.
std::string draw(const Table& table, std::size_t indent);

}  // namespace streamjam
